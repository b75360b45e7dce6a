// Placing landmarks. Every change is saved at once, and can be undone.

import { call, Refusal } from "../shared/api.js";
import { History } from "../shared/history.js";
import { post } from "../shared/outbox.js";
import { change, state } from "./state.js";
import { vertexOf } from "./vectors.js";

/** The version of the file that this tab has seen. The server refuses edits to any other. */
let stamp = "";
/** Counts readings of the file, since an edit that was made before one must not follow it. */
let readings = 0;

export const history = new History((_, positions) => save(positions));
export const names = () => Object.keys(state.model.landmarks);

const firstMissing = (positions) => names().find((name) => !positions[name]) ?? null;

export async function loadLandmarks() {
  const saved = await call("landmarks");
  stamp = saved.stamp;
  readings += 1;
  history.forget(() => true);
  change({ positions: saved.positions, chosen: firstMissing(saved.positions) });
}

export function choose(name) {
  change({ chosen: name, cursor: state.positions[name] ?? state.cursor });
}

/** Put the chosen landmark here, and go on to the next. With none chosen, only look there. */
export function put(point) {
  if (!point || state.data.flat) return;
  change({ cursor: point });
  if (!state.chosen) return;
  set({ ...state.positions, [state.chosen]: point });
  // The slices are now beside the midline, where the next landmark lies.
  if (state.chosen === "BackCenter") change({ cursor: state.positions.SlopeEndedCenter });
}

export function remove() {
  const name = state.positions[state.chosen] ? state.chosen : names().findLast((n) => state.positions[n]);
  const { [name]: gone, ...rest } = state.positions;
  if (gone) set(rest);
}

/** Take the missing landmarks from the fit. */
export function complete() {
  if (!state.fit || state.data.flat) return;
  const fitted = names().map((name) => [name, vertexOf(state.fit.vertices, state.model.landmarks[name])]);
  set({ ...Object.fromEntries(fitted), ...state.positions });
}

/** The gesture of dragging a landmark. `pointAt` gives the place under the pointer, or null. */
export function moving(name, pointAt) {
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
  const basis = readings;
  change({ positions, chosen: firstMissing(positions) });
  try {
    await post(async () => {
      if (basis !== readings) throw new Refusal("The landmarks were read again, so an edit was dropped.");
      ({ stamp } = await call("place", { positions, seen: stamp }));
    });
  } catch (error) {
    await loadLandmarks();
    throw error;
  }
}
