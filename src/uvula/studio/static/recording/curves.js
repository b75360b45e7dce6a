// The geometry of editing. A curve is a list of [x, y]; a position on it is an arc length.

const ROUNDING = 1e-9;

export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
const between = (a, b, share) => a.map((v, k) => v + share * (b[k] - v));

/** The distance along the curve from its start to each point. */
export function arcLengths(curve) {
  const lengths = [0];
  for (let k = 1; k < curve.length; k++) lengths.push(lengths[k - 1] + distance(curve[k], curve[k - 1]));
  return lengths;
}

/** The place on the curve that is closest to a point: {gap, position}. */
export function closest(curve, point) {
  const arc = arcLengths(curve);
  let best = { gap: Infinity, position: 0 };
  for (let k = 1; k < curve.length; k++) {
    const [a, b] = [curve[k - 1], curve[k]];
    const length = arc[k] - arc[k - 1];
    const along = (point[0] - a[0]) * (b[0] - a[0]) + (point[1] - a[1]) * (b[1] - a[1]);
    const share = length > 0 ? Math.min(Math.max(along / length ** 2, 0), 1) : 0;
    const gap = distance(point, between(a, b, share));
    if (gap < best.gap) best = { gap, position: arc[k - 1] + share * length };
  }
  return best;
}

/** The point of the curve that is nearest to a position on it. */
export function pointNear(curve, position) {
  const gaps = arcLengths(curve).map((own) => Math.abs(own - position));
  return gaps.indexOf(Math.min(...gaps));
}

/** How far each point follows point `held`: fully there, fading smoothly to nothing at `reach`. */
export function dragWeights(curve, held, reach) {
  const arc = arcLengths(curve);
  return arc.map((own) => Math.cos((Math.PI / 2) * Math.min(Math.abs(own - arc[held]) / reach, 1)) ** 2);
}

/** The curve with point `held` moved by `shift`, and its neighbourhood following. */
export function dragged(curve, held, shift, reach) {
  const shares = dragWeights(curve, held, reach);
  return curve.map((point, k) => point.map((v, axis) => v + shares[k] * shift[axis]));
}

/**
 * The curve with the stretch between the stroke's ends laid on the stroke, drawn either way.
 * Points keep their relative spacing, and so their anatomical meaning.
 */
export function redrawn(curve, stroke) {
  const [from, to] = [stroke[0], stroke.at(-1)].map((end) => closest(curve, end).position);
  if (from === to) return curve;
  const line = smoothed(stroke);
  const lineArc = arcLengths(line);
  return arcLengths(curve).map((own, k) => {
    const share = (own - from) / (to - from);
    if (share < -ROUNDING || share > 1 + ROUNDING) return curve[k];
    const position = Math.min(share, 1) * lineArc.at(-1);
    const next = Math.max(1, lineArc.findIndex((length) => length >= position));
    const step = lineArc[next] - lineArc[next - 1];
    return between(line[next - 1], line[next], step ? (position - lineArc[next - 1]) / step : 0);
  });
}

/** Takes out the hand's tremor, and keeps the ends. */
function smoothed(stroke) {
  return stroke.map((point, k) =>
    k > 0 && k < stroke.length - 1 ? between(point, between(stroke[k - 1], stroke[k + 1], 0.5), 0.5) : point,
  );
}
