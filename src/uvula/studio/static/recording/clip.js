// An open recording: what the server says of it (see `views.py`), with its frames and corrections.

import { Frames } from "./frames.js";
import { Measures } from "./measures.js";

/** For a recording of one frame, which has no time between frames. */
const SINGLE_FRAME_S = 0.1;

export class Clip {
  frames = new Frames(this);
  measures = new Measures(this);

  constructor(index, metadata, corrections) {
    Object.assign(this, metadata, { index, corrections, length: metadata.times.length });
    this.period = (this.times.at(-1) - this.times[0]) / (this.length - 1) || SINGLE_FRAME_S;
    this.start = this.times[0] - this.period / 2;
    this.end = this.times.at(-1) + this.period / 2;
  }

  /** The frame that is nearest in time. */
  frameAt(time) {
    let [low, high] = [0, this.length - 1];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (time > (this.times[middle] + this.times[middle + 1]) / 2) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  flagOf(frame) {
    const correction = this.corrections.get(frame);
    if (!correction) return this.flagNames[this.flags[frame]];
    return correction.unusable ? "unusable" : "corrected";
  }

  /** The contours to show and edit: null if the frame is unusable, or not here yet. */
  shapeOf(frame) {
    const predicted = this.frames.get(frame)?.shape;
    if (!predicted || this.flagOf(frame) === "unusable") return null;
    const drawn = this.corrections.get(frame)?.drawn;
    return predicted.map((point, k) => drawn?.[k] ?? point);
  }

  /** The intervals [start, end, label] of the tier of phones. */
  get phones() {
    return this.tiers[this.phoneTier]?.intervals ?? [];
  }
}
