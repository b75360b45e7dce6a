// Frames and their predicted contours, fetched in chunks round the place that the user is at.

import { call } from "../shared/api.js";
import { announce } from "./state.js";

/** 128 MB of pixels, which is 19,000 frames of 84×84. */
const CACHE_BYTES = 2 ** 27;
/** Which chunks to fetch before they are needed, counted from the present one. */
const PREFETCH_ORDER = [1, -1, 2, 3, -2, 4];
/** One for the wanted chunk, and one to prefetch. */
const MAX_REQUESTS = 2;

export class Frames {
  #chunks = new Map();
  #loading = new Set();
  #wanted = 0;
  #arrival = Promise.resolve();

  constructor(clip) {
    this.clip = clip;
  }

  /** {pixels, shape}, or null until they are here. A shape is a list of [x, y]. */
  get(frame) {
    const { chunkFrames, size, articulators } = this.clip;
    const chunk = this.#chunks.get(Math.floor(frame / chunkFrames));
    if (!chunk) return null;
    const row = frame % chunkFrames;
    const area = size[0] * size[1];
    return {
      pixels: chunk.pixels.subarray(row * area, (row + 1) * area),
      shape: shapeAt(chunk.shapes, row, articulators.length),
    };
  }

  want(frame) {
    this.#wanted = Math.floor(frame / this.clip.chunkFrames);
    this.#fetchNext();
  }

  /** Resolves once the picture is not waiting for the server, which other requests would slow. */
  arrived = () => this.#arrival.catch(() => {});

  /** One request is always kept free for the wanted chunk, so that a seek never queues. */
  #fetchNext() {
    const last = (this.clip.length - 1) / this.clip.chunkFrames;
    const missing = (n) => n >= 0 && n <= last && !this.#chunks.has(n) && !this.#loading.has(n);
    if (missing(this.#wanted)) {
      if (this.#loading.size < MAX_REQUESTS) this.#arrival = this.#load(this.#wanted);
    } else if (!this.#loading.size) {
      const next = PREFETCH_ORDER.map((step) => this.#wanted + step).find(missing);
      if (next !== undefined) this.#load(next);
    }
  }

  async #load(number) {
    this.#loading.add(number);
    const chunk = await call(`${this.clip.index}/chunk`, { number }).finally(() =>
      this.#loading.delete(number),
    );
    this.#chunks.set(number, chunk);
    if (this.#chunks.size > Math.max(CACHE_BYTES / chunk.pixels.length, PREFETCH_ORDER.length + 1)) {
      const distance = (n) => Math.abs(n - this.#wanted);
      const farthest = [...this.#chunks.keys()].reduce((a, b) => (distance(a) > distance(b) ? a : b));
      this.#chunks.delete(farthest);
    }
    if (number === this.#wanted) announce("data");
    this.#fetchNext();
  }
}

/** One shape, as a list of [x, y], from a flat array of (rows, points, 2). */
export function shapeAt(numbers, row, points) {
  const start = 2 * row * points;
  return Array.from({ length: points }, (_, k) => [numbers[start + 2 * k], numbers[start + 2 * k + 1]]);
}
