// Points in space, as [x, y, z].

export const plus = (a, b, times = 1) => a.map((v, k) => v + times * b[k]);
export const minus = (a, b) => plus(a, b, -1);
export const dotProduct = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
export const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
export const unit = (a) => a.map((v) => v / (Math.hypot(...a) || 1));

/** By the first three rows of a 4×4 matrix. */
export const transform = (rows, point) => rows.map((row) => dotProduct(row, point) + row[3]);

/** One vertex of a flat array of coordinates. */
export const vertexOf = (vertices, k) => [vertices[3 * k], vertices[3 * k + 1], vertices[3 * k + 2]];

/** {centre, size} of the box round a flat array of coordinates. */
export function boxOf(vertices) {
  const [low, high] = [Infinity, -Infinity].map((v) => [v, v, v]);
  vertices.forEach((v, k) => {
    low[k % 3] = Math.min(low[k % 3], v);
    high[k % 3] = Math.max(high[k % 3], v);
  });
  const size = minus(high, low);
  return { centre: plus(low, size, 0.5), size };
}
