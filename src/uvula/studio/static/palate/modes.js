// Sliders that explore the model's modes.

import { $, element } from "../shared/page.js";
import { change, onChange, state } from "./state.js";

/** Nearly all people lie within this on each mode. */
const LIMIT_SD = 3;
let rows = [];

export function showModes() {
  const { sd } = state.model;
  const variance = sd.reduce((sum, modeSd) => sum + modeSd ** 2, 0);
  rows = sd.map((modeSd, k) => {
    const limits = { min: -LIMIT_SD, max: LIMIT_SD, step: 0.05 };
    const slider = element("input", { type: "range", ...limits, value: 0, oninput: generate });
    const value = element("output", {}, "0.0");
    const percent = (100 * modeSd ** 2) / variance;
    const share = percent < 1 ? "<1%" : `${Math.round(percent)}%`;
    const name = element("span", {}, `${k + 1} `, element("small", {}, share));
    $("modes").append(element("label", { title: `Mode ${k + 1}: ${share} of the variance` }, name, slider, value));
    return { slider, value };
  });
  onChange(() => {
    document.body.classList.toggle("exploring", Boolean(state.explored));
    $("explore").ariaPressed = Boolean(state.explored);
    $("like-fit").disabled = !state.fit;
  });
}

export function setModes(coefficients) {
  rows.forEach(({ slider }, k) => {
    const value = coefficients[k] ?? 0;
    // A slider would cut a larger value down to its own limit.
    const limit = Math.max(LIMIT_SD, Math.ceil(Math.abs(value)));
    Object.assign(slider, { min: -limit, max: limit, value });
  });
  generate();
}

export const toggleExploring = () => (state.explored ? change({ explored: null }) : generate());

/** The mean, plus each mode times its coefficient. */
function generate() {
  const { mean, basis } = state.model;
  const explored = mean.slice();
  rows.forEach(({ slider, value }, mode) => {
    const coefficient = slider.valueAsNumber;
    value.textContent = coefficient.toFixed(1);
    value.className = Math.abs(coefficient) > LIMIT_SD ? "unusual" : "";
    for (let k = 0; k < mean.length; k++) explored[k] += coefficient * basis[mode * mean.length + k];
  });
  change({ explored });
}
