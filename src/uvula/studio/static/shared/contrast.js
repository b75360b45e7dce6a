// The brightness and contrast sliders.

import { $ } from "./page.js";

/** The grey, from 0 to 255, for a byte that was sent with this much room above white. */
export function greyScale(headroom) {
  const gamma = 2 ** -$("brightness").valueAsNumber;
  const slope = 2 ** $("contrast").valueAsNumber;
  return (byte) => 255 * ((((byte / 255) * headroom) ** gamma - 0.4) * slope + 0.4);
}

export function contrastCommands(changed) {
  const nudge = (id, steps) => () => ($(id).stepUp(steps), changed());
  for (const id of ["brightness", "contrast"]) $(id).oninput = changed;
  return [
    { key: "B", label: "Brighter", run: nudge("brightness", 3) },
    { key: "Shift+B", label: "Darker", run: nudge("brightness", -3) },
    { key: "C", label: "More contrast", run: nudge("contrast", 3) },
    { key: "Shift+C", label: "Less contrast", run: nudge("contrast", -3) },
  ];
}
