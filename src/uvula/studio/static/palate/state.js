// What the palate page shows.

export const state = {
  /** The server's metadata: {data, model}; see `palate.py`. */
  data: null,
  model: null,
  /** The landmarks that are placed, by name, in millimetres. */
  positions: {},
  /** The landmark that the next click places. */
  chosen: null,
  /** Where the three slices cross. */
  cursor: [0, 0, 0],
  /** The way to the front teeth along a trace, such as "-x"; empty if the fit is to find it. */
  facing: "",
  /** The data is left out of the fit. */
  alone: false,
  /** {vertices, faces, sd, ...}, or null. */
  fit: null,
  /** The fit's own places for the missing landmarks are shown. They are neither saved nor fitted. */
  showGuesses: false,
  showFit: true,
  /** While the model is explored: its vertices. */
  explored: null,
};

const listeners = [];

export const onChange = (listener) => listeners.push(listener);

export function change(fields) {
  Object.assign(state, fields);
  for (const listener of listeners) listener();
}
