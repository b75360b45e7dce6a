// What the recording page shows. Parts subscribe to the topics that they draw.

import { clamp } from "../shared/page.js";

export const state = {
  /** [{index, name, speaker, failed, key}] */
  recordings: [],
  isCorpus: false,
  /** Whether a corpus's tables lack a change, and those tables: {name: what a row is}. */
  outOfDate: false,
  tables: {},
  /** The open recording, a `Clip`. */
  clip: null,
  frame: 0,
  tool: "drag",
  /** An edit under the pointer, not yet saved: {shape, stroke, problem}. */
  draft: null,
  /** The open recording's work on the server; see `background.py`. */
  job: {},
  /** Another tab has taken over from this one, whose studio is gone. */
  isHandedOver: false,
};

const topics = new EventTarget();

export const recordingAt = (index) => state.recordings.find((each) => each.index === index);

/**
 * Topics: "recordings", "tables", "clip", "frame", "edit", "saving", "saved", "job", and the
 * arrival of "data" or "measures".
 */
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
