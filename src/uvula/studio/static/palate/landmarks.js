// Placing landmarks. Every change is saved at once, and can be undone.

import { call, UserError } from "../shared/api.js";
import { History } from "../shared/history.js";
import { whenSaved, post } from "../shared/outbox.js";
import { callWithRetry } from "../shared/retry.js";
import { change, state } from "./state.js";
import { vertexOf } from "./vectors.js";

/** The versions of the files that this tab has seen. The server refuses to replace any other. */
export const stamps = { landmarks: "", mesh: "" };
/** Counts readings of the file, since an edit that was made before one must not follow it. */
let readings = 0;

export const history = new History((_, positions) => save(positions));
export const names = () => Object.keys(state.model.landmarks);

const firstMissing = (positions) => names().find((name) => !positions[name]) ?? null;

export async function loadLandmarks() {
  const saved = await callWithRetry("landmarks");
  Object.assign(stamps, { landmarks: saved.stamp, mesh: saved.meshStamp });
  readings += 1;
  history.forget(() => true);
  change({ positions: saved.positions, chosen: firstMissing(saved.positions) });
}

export function choose(name) {
  change({ chosen: name, cursor: shownPlaces()[name] ?? state.cursor });
}

/** Put the chosen landmark here, and go on to the next. With none chosen, only look there. */
export function placeLandmark(point) {
  if (!point || state.data.flat) return;
  change({ cursor: point });
  if (!state.chosen) return;
  set({ ...state.positions, [state.chosen]: point });
  // The slices are now beside the midline, where the next landmark lies.
  if (state.chosen === "BackCenter") change({ cursor: state.positions.SlopeEndedCenter ?? point });
}

export function remove() {
  const name = state.positions[state.chosen] ? state.chosen : names().findLast((n) => state.positions[n]);
  const { [name]: gone, ...rest } = state.positions;
  if (gone) set(rest);
}

/** The landmarks that are placed and, if they are shown, the fit's guesses for the others. */
export function shownPlaces() {
  const { data, fit, model, positions, showGuesses } = state;
  const guessed = showGuesses && fit && !data.flat ? names() : [];
  const guesses = guessed.map((name) => [name, vertexOf(fit.vertices, model.landmarks[name])]);
  return { ...Object.fromEntries(guesses), ...positions };
}

export const toggleGuesses = () => change({ showGuesses: !state.showGuesses });

export function exchangeSides() {
  const other = (name) => name.replace(/Left|Right/, (side) => (side === "Left" ? "Right" : "Left"));
  set(Object.fromEntries(Object.entries(state.positions).map(([name, place]) => [other(name), place])));
}

/**
 * The gesture of dragging a landmark. A guess that is dragged becomes a landmark.
 * `pointAt` gives the place under the pointer, or null.
 */
export function dragLandmark(name, pointAt) {
  const before = state.positions;
  return {
    move(at) {
      const point = pointAt(at);
      if (point) change({ positions: { ...before, [name]: point }, cursor: point });
    },
    end: (moved) => (moved ? history.perform({ before, after: state.positions }) : choose(name)),
  };
}

function set(after) {
  history.perform({ before: state.positions, after });
}

async function save(positions) {
  const readingsBefore = readings;
  change({ positions, chosen: firstMissing(positions) });
  try {
    await post(async () => {
      if (readingsBefore !== readings) throw new UserError("The landmarks were read again, so an edit was dropped.");
      stamps.landmarks = (await call("place", { positions, seen: stamps.landmarks })).stamp;
    });
  } catch (error) {
    await loadLandmarks();
    throw error;
  } finally {
    whenSaved().then(() => change()); // The header then says whether the mesh is saved.
  }
}
