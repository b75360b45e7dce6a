// Landmarks as they are drawn in any view.

import { dot } from "../shared/canvas.js";
import { CHOSEN, MARK } from "./colours.js";
import { shownPlaces } from "./landmarks.js";
import { state } from "./state.js";

// Sizes in CSS pixels, chosen by eye.
const RADIUS_PX = 4.5;
const HOLE_PX = 2.5;
const GRAB_DISTANCE_PX = 8;
/** For a landmark that lies off the slice, or behind the surface. */
const FAINT_OPACITY = 0.35;

/** A guess is a ring, and a landmark a dot. */
export function drawMark(context, name, [x, y], isFaint) {
  const isGuess = !state.positions[name];
  const number = Object.keys(state.model.landmarks).indexOf(name) + 1;
  context.globalAlpha = isFaint ? FAINT_OPACITY : 1;
  dot(context, [x, y], RADIUS_PX, name === state.chosen ? CHOSEN : MARK);
  if (isGuess) dot(context, [x, y], HOLE_PX, "#000");
  const label = `${number || name}${isGuess ? "?" : ""}`;
  Object.assign(context, { lineWidth: 3, textAlign: "left" });
  context.globalAlpha = 1;
  if (isFaint) return;
  context.fillStyle = CHOSEN;
  context.strokeText(label, x + 7, y - 6);
  context.fillText(label, x + 7, y - 6);
}

/** The name of the landmark under the pointer. `toScreen` gives null for one that is not in view. */
export function markAt([x, y], toScreen) {
  const places = shownPlaces();
  return Object.keys(places).find((name) => {
    const at = toScreen(places[name]);
    return at && Math.hypot(at[0] - x, at[1] - y) < GRAB_DISTANCE_PX;
  });
}
