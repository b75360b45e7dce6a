// A recording's corrections. Each is a shape or "unusable"; null stands for none.

import { call } from "../shared/api.js";
import { History } from "../shared/history.js";
import { allSaved, post } from "../shared/outbox.js";
import { shapeAt } from "./frames.js";
import { announce, state } from "./state.js";

export class Corrections {
  byFrame = new Map();
  history = new History(({ frame }, value) => this.#put(frame, value));
  /** The version of the label file that was last read. */
  stamp = null;
  /** What the server called each correction that this tab has seen. It refuses stale edits. */
  #tags = new Map();
  #edits = 0;

  constructor(index) {
    this.index = index;
  }

  get = (frame) => this.byFrame.get(frame) ?? null;

  set(frame, after) {
    this.history.perform({ frame, before: this.get(frame), after });
  }

  /** Take up what is on disk, unless an edit that was made without it is under way. */
  async reload() {
    if (!allSaved()) return;
    const edits = this.#edits;
    const { stamp, frames, tags, shapes } = await call(`${this.index}/corrections`);
    if (edits !== this.#edits || state.draft) return;
    const fresh = new Map(frames.map((frame, row) => [frame, tags[row]]));
    this.history.forget(({ frame }) => (fresh.get(frame) ?? "") !== (this.#tags.get(frame) ?? ""));
    const points = shapes.length / frames.length / 2;
    const valueOf = (row) => (tags[row] === "unusable" ? "unusable" : shapeAt(shapes, row, points));
    this.byFrame = new Map(frames.map((frame, row) => [frame, valueOf(row)]));
    this.#tags = fresh;
    this.stamp = stamp;
    announce("edit");
  }

  async #put(frame, value) {
    this.#edits += 1;
    if (value) this.byFrame.set(frame, value);
    else this.byFrame.delete(frame);
    announce("edit");
    const edit = Array.isArray(value) ? value.flat() : value;
    try {
      await post(async () => {
        const seen = this.#tags.get(frame) ?? "";
        const { tag } = await call(`${this.index}/correct`, { frame, edit, seen });
        this.#tags.set(frame, tag);
      });
      state.clip?.measures.refresh(frame);
      if (!value) announce("reverted");
    } catch (error) {
      this.history.forget((edit) => edit.frame === frame);
      this.stamp = null;
      this.reload();
      throw error;
    }
  }
}
