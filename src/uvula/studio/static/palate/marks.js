// Landmarks as they are drawn in any view.

import { dot } from "../shared/canvas.js";
import { CHOSEN, MARK } from "./colours.js";
import { state } from "./state.js";

export function drawMark(context, name, [x, y], isFaint) {
  const number = Object.keys(state.model.landmarks).indexOf(name) + 1;
  context.globalAlpha = isFaint ? 0.35 : 1;
  dot(context, [x, y], 4.5, name === state.chosen ? CHOSEN : MARK);
  Object.assign(context, { lineWidth: 3, textAlign: "left" });
  context.globalAlpha = 1;
  if (isFaint) return;
  context.fillStyle = CHOSEN;
  context.strokeText(number || name, x + 7, y - 6);
  context.fillText(number || name, x + 7, y - 6);
}

/** The name of the landmark under the pointer. `toScreen` gives null for one that is not in view. */
export function markAt([x, y], toScreen) {
  return Object.keys(state.positions).find((name) => {
    const at = toScreen(state.positions[name]);
    return at && Math.hypot(at[0] - x, at[1] - y) < 8;
  });
}
