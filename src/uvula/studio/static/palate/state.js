// What the palate page shows.

export const state = {
  /** The server's outline: {data, model}; see `palate.py`. */
  data: null,
  model: null,
  /** The landmarks that are placed, by name, in millimetres. */
  positions: {},
  /** The landmark that the next click places. */
  chosen: null,
  /** Where the three slices cross. */
  cursor: [0, 0, 0],
  /** {vertices, sd, ...}, or null. */
  fit: null,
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
