// A small depth-buffer renderer. It needs no graphics card, so it also works on a remote desktop.

/** A pixel on an edge belongs to both triangles, so that rounding leaves no cracks. */
const EDGE_TOLERANCE = 1e-6;

export class Raster {
  constructor(width, height) {
    Object.assign(this, { width, height });
    this.image = new ImageData(width, height);
    /** Towards the viewer, in millimetres; -Infinity where nothing is drawn. */
    this.depth = new Float32Array(width * height);
  }

  clear() {
    this.image.data.fill(0);
    this.depth.fill(-Infinity);
  }

  /** `places` holds x, y and depth for each vertex, and `colours` its red, green and blue. */
  triangles(places, colours, faces) {
    const { width, height, depth } = this;
    const pixels = this.image.data;
    for (let face = 0; face < faces.length; face += 3) {
      const a = 3 * faces[face], b = 3 * faces[face + 1], c = 3 * faces[face + 2];
      const ax = places[a], ay = places[a + 1];
      const bx = places[b] - ax, by = places[b + 1] - ay;
      const cx = places[c] - ax, cy = places[c + 1] - ay;
      const area = bx * cy - by * cx;
      if (!area) continue;
      const left = Math.max(Math.ceil(ax + Math.min(0, bx, cx) - 0.5), 0);
      const right = Math.min(ax + Math.max(0, bx, cx) - 0.5, width - 1);
      const top = Math.max(Math.ceil(ay + Math.min(0, by, cy) - 0.5), 0);
      const bottom = Math.min(ay + Math.max(0, by, cy) - 0.5, height - 1);
      for (let y = top; y <= bottom; y++) {
        for (let x = left; x <= right; x++) {
          const dx = x + 0.5 - ax, dy = y + 0.5 - ay;
          // The pixel's barycentric coordinates: the weights of the three corners.
          const v = (dx * cy - dy * cx) / area, w = (bx * dy - by * dx) / area, u = 1 - v - w;
          if (u < -EDGE_TOLERANCE || v < -EDGE_TOLERANCE || w < -EDGE_TOLERANCE) continue;
          const z = u * places[a + 2] + v * places[b + 2] + w * places[c + 2];
          const at = y * width + x;
          if (z <= depth[at]) continue;
          depth[at] = z;
          for (let k = 0; k < 3; k++) {
            pixels[4 * at + k] = u * colours[a + k] + v * colours[b + k] + w * colours[c + k];
          }
          pixels[4 * at + 3] = 255;
        }
      }
    }
  }

  /** Small squares of one colour. */
  points(places, colour) {
    const { width, height, depth } = this;
    const rgba = Uint8ClampedArray.of(...colour, 255);
    for (let k = 0; k < places.length; k += 3) {
      const column = Math.floor(places[k]), row = Math.floor(places[k + 1]);
      for (let y = Math.max(row - 1, 0); y <= Math.min(row + 1, height - 1); y++) {
        for (let x = Math.max(column - 1, 0); x <= Math.min(column + 1, width - 1); x++) {
          if (places[k + 2] <= depth[y * width + x]) continue;
          depth[y * width + x] = places[k + 2];
          this.image.data.set(rgba, 4 * (y * width + x));
        }
      }
    }
  }
}

/** A unit normal for each vertex. */
export function normalsOf(vertices, faces) {
  const normals = new Float32Array(vertices.length);
  for (let face = 0; face < faces.length; face += 3) {
    const a = 3 * faces[face], b = 3 * faces[face + 1], c = 3 * faces[face + 2];
    for (let k = 0; k < 3; k++) {
      const i = (k + 1) % 3, j = (k + 2) % 3;
      const part =
        (vertices[b + i] - vertices[a + i]) * (vertices[c + j] - vertices[a + j]) -
        (vertices[b + j] - vertices[a + j]) * (vertices[c + i] - vertices[a + i]);
      normals[a + k] += part;
      normals[b + k] += part;
      normals[c + k] += part;
    }
  }
  for (let k = 0; k < normals.length; k += 3) {
    const length = Math.hypot(normals[k], normals[k + 1], normals[k + 2]) || 1;
    for (let axis = 0; axis < 3; axis++) normals[k + axis] /= length;
  }
  return normals;
}
