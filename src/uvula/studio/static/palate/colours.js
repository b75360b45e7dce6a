// Colours as [red, green, blue].

export const MARK = "#ff5a8a";
export const CHOSEN = "#ffffff";

/** From sure to unsure. The legend in `style.css` has the same stops. */
const RAMP = [[64, 160, 235], [76, 205, 150], [240, 228, 66], [240, 110, 40]];
/** The end of the ramp, which the legend in `palate.html` states. */
const MAX_SD_MM = 1.5;

export function uncertaintyColour(sdMm) {
  const place = Math.min(sdMm / MAX_SD_MM, 1) * (RAMP.length - 1) || 0; // 0 for NaN.
  const low = Math.min(Math.floor(place), RAMP.length - 2);
  return RAMP[low].map((v, k) => v + (place - low) * (RAMP[low + 1][k] - v));
}
