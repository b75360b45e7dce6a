// A view without perspective that turns about its centre.

import { clamp } from "../shared/page.js";
import { boxOf, cross, dotProduct, minus, plus, unit } from "./vectors.js";

// These were chosen by hand, for how the view feels.
/** The share of the data's diagonal that the view spans at first. */
const FIRST_SPAN = 0.95;
const DRAG_PX_PER_RADIAN = 120;
const MIN_ZOOM = 0.5;
const MAX_ZOOM = 20;

export class Camera {
  zoom = 1;
  size = [1, 1];

  /** Shows all of `vertices`, from the side that `towards` points to. */
  constructor(vertices, towards, up) {
    const { centre, size } = boxOf(vertices);
    Object.assign(this, { centre, span: Math.hypot(...size) * FIRST_SPAN });
    this.#face(towards, up);
  }

  /** Screen pixels per millimetre. */
  get scale() {
    return (this.zoom * Math.min(...this.size)) / this.span;
  }

  /** [x, y, depth] */
  toScreen(point) {
    const [x, y, depth] = this.axes.map((axis) => dotProduct(axis, minus(point, this.centre)));
    return [this.size[0] / 2 + x * this.scale, this.size[1] / 2 - y * this.scale, depth];
  }

  toWorld([x, y, depth]) {
    const along = [(x - this.size[0] / 2) / this.scale, (this.size[1] / 2 - y) / this.scale, depth];
    return this.axes.reduce((sum, axis, k) => plus(sum, axis, along[k]), this.centre);
  }

  /** `toScreen` for a flat array of coordinates, brought `nearer` by some millimetres. */
  project(vertices, nearer = 0) {
    const origin = this.toScreen([0, 0, 0]);
    const [x, y, z] = [[1, 0, 0], [0, 1, 0], [0, 0, 1]].map((step) => minus(this.toScreen(step), origin));
    origin[2] += nearer;
    const places = new Float32Array(vertices.length);
    for (let at = 0; at < vertices.length; at += 3) {
      for (let k = 0; k < 3; k++) {
        places[at + k] = origin[k] + x[k] * vertices[at] + y[k] * vertices[at + 1] + z[k] * vertices[at + 2];
      }
    }
    return places;
  }

  turn([dx, dy]) {
    const [right, up, towards] = this.axes;
    const turned = plus(plus(towards, right, -dx / DRAG_PX_PER_RADIAN), up, dy / DRAG_PX_PER_RADIAN);
    this.#face(turned, plus(up, towards, -dy / DRAG_PX_PER_RADIAN));
  }

  pan([dx, dy]) {
    this.centre = this.toWorld([this.size[0] / 2 - dx, this.size[1] / 2 - dy, 0]);
  }

  zoomBy(factor) {
    this.zoom = clamp(this.zoom * factor, MIN_ZOOM, MAX_ZOOM);
  }

  #face(towards, up) {
    const right = unit(cross(up, towards));
    this.axes = [right, unit(cross(towards, right)), unit(towards)];
  }
}
