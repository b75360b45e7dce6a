// What the recording page shows. Parts subscribe to the topics that they draw.

import { clamp } from "../shared/page.js";

export const state = {
  /** [{name, failed}] */
  recordings: [],
  isCorpus: false,
  /** The open recording, a `Clip`. */
  clip: null,
  frame: 0,
  tool: "drag",
  /** An edit under the pointer, not yet saved: {shape, stroke}. */
  draft: null,
  /** The open recording's work on the server; see `jobs.py`. */
  job: {},
};

const topics = new EventTarget();

/** Topics: "clip", "frame", "edit", "reverted", "job", and the arrival of "data" or "measures". */
export function on(names, listener) {
  for (const name of names.split(" ")) topics.addEventListener(name, () => listener());
}

export const announce = (name) => topics.dispatchEvent(new Event(name));

export function goTo(frame) {
  if (!state.clip) return;
  state.frame = clamp(frame, 0, state.clip.length - 1);
  state.clip.frames.want(state.frame);
  announce("frame");
}
