// The one mapping between a picture's own coordinates and the screen, for drawing and for clicks.

import { clamp } from "./page.js";

/** At this zoom, about three pixels of a real-time MRI fill the view. */
const MAX_ZOOM = 24;

export class Viewport {
  zoom = 1;
  #size = [1, 1];

  /** At zoom 1, a picture of this `extent` about `centre` just fits. */
  constructor(centre, extent) {
    Object.assign(this, { home: centre, centre, extent });
  }

  /** Screen pixels per unit of the picture. */
  get scale() {
    return this.zoom * Math.min(this.#size[0] / this.extent[0], this.#size[1] / this.extent[1]);
  }

  resize(width, height) {
    this.#size = [width, height];
  }

  toScreen = (point) => point.map((v, k) => (v - this.centre[k]) * this.scale + this.#size[k] / 2);
  toPicture = (at) => at.map((v, k) => (v - this.#size[k] / 2) / this.scale + this.centre[k]);

  /** Zoom, keeping what lies under `at` in its place. */
  zoomBy(factor, at = this.toScreen(this.centre)) {
    const held = this.toPicture(at);
    this.zoom = clamp(this.zoom * factor, 1, MAX_ZOOM);
    this.bring(held, at);
  }

  /** Pan, so that this point of the picture lies under `at`. */
  bring(point, at) {
    const under = this.toPicture(at);
    this.centre = this.centre.map((v, k) => {
      const half = this.extent[k] / 2;
      return clamp(v + point[k] - under[k], this.home[k] - half, this.home[k] + half);
    });
  }

  /** Zoom and pan so that these points fill this share of the screen. */
  enclose(points, share) {
    const [low, high] = [Math.min, Math.max].map((end) => [0, 1].map((k) => end(...points.map((p) => p[k]))));
    const scale = share * Math.min(...this.#size.map((side, k) => side / (high[k] - low[k])));
    this.zoom = clamp((this.zoom * scale) / this.scale, 1, MAX_ZOOM);
    this.centre = this.zoom > 1 ? low.map((v, k) => (v + high[k]) / 2) : this.home;
  }

  reset() {
    Object.assign(this, { zoom: 1, centre: this.home });
  }
}
