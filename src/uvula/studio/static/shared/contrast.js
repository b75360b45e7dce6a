// The brightness and contrast sliders.

import { $ } from "./page.js";

/** Contrast turns about this grey, from 0 to 1: about that of tissue in MRI. Chosen by eye. */
const PIVOT = 0.4;
const STEPS_PER_KEY = 3;

/** The grey, from 0 to 255, for a byte that was sent with this much room above white. */
export function greyScale(headroom) {
  const gamma = 2 ** -$("brightness").valueAsNumber;
  const slope = 2 ** $("contrast").valueAsNumber;
  return (byte) => 255 * ((((byte / 255) * headroom) ** gamma - PIVOT) * slope + PIVOT);
}

export function contrastCommands(changed) {
  const nudge = (id, direction) => () => {
    $(id).stepUp(direction * STEPS_PER_KEY);
    changed();
  };
  for (const id of ["brightness", "contrast"]) $(id).oninput = changed;
  return [
    { key: "B", label: "Brighter", run: nudge("brightness", 1) },
    { key: "Shift+B", label: "Darker", run: nudge("brightness", -1) },
    { key: "C", label: "More contrast", run: nudge("contrast", 1) },
    { key: "Shift+C", label: "Less contrast", run: nudge("contrast", -1) },
  ];
}
