// Tract variables, fetched a page of frames at a time for the stretch that is on screen.

import { call, latestOnly, Offline } from "../shared/api.js";
import { announce } from "./state.js";

export class Measures {
  /** Why there are none, if there are none. */
  problem = null;
  #pages = new Map();
  #fresh = new Set();
  #range = [0, 0];

  constructor(clip) {
    this.clip = clip;
  }

  get(name, frame) {
    const size = this.clip.pageFrames;
    return this.#pages.get(Math.floor(frame / size))?.[name][frame % size] ?? NaN;
  }

  want(first, last) {
    this.#range = [first, last].map((frame) => Math.floor(frame / this.clip.pageFrames));
    this.#fetch();
  }

  /** Measure again the page of this frame, or all pages. */
  refresh(frame) {
    if (frame === undefined) this.#fresh.clear();
    else this.#fresh.delete(Math.floor(frame / this.clip.pageFrames));
    this.#fetch();
  }

  #fetch = latestOnly(async () => {
    await this.clip.frames.arrived();
    let [page] = this.#range;
    while (this.#fresh.has(page)) page += 1;
    if (page > this.#range[1] || this.problem) return;
    this.#fresh.add(page);
    try {
      this.#pages.set(page, await call(`${this.clip.index}/variables`, { page }));
    } catch (error) {
      this.#fresh.delete(page);
      if (error instanceof Offline) throw error;
      this.problem = error.message;
    }
    announce("measures");
    this.#fetch();
  });
}
