// A recording's corrections. Each is {drawn, unusable}; null stands for none.
// `drawn` is a shape with null for each point that the user did not draw, or null itself.

import { call, Offline } from "../shared/api.js";
import { History } from "../shared/history.js";
import { allSaved, post } from "../shared/outbox.js";
import { cover } from "../shared/page.js";
import { shapeAt } from "./frames.js";
import { announce, state } from "./state.js";
import { isStored, storageKey, store } from "./unsaved.js";

export class Corrections {
  byFrame = new Map();
  history = new History(({ frame }, value) => this.#put(frame, value));
  /** The version of the label file that was last read. */
  stamp = null;
  /** The server's digest of each correction that this tab has seen, by which it refuses stale edits. */
  #tags = new Map();
  /** By frame, the latest edit that the server does not have yet. */
  #unsaved = new Map();
  #edits = 0;

  constructor({ index, key }) {
    Object.assign(this, { index, key });
  }

  get = (frame) => this.byFrame.get(frame) ?? null;

  set(frame, after) {
    this.history.perform({ frame, before: this.get(frame), after });
  }

  /** Read the label file again, unless an edit of this tab is under way. */
  async reload() {
    if (!allSaved()) return;
    const edits = this.#edits;
    const { stamp, frames, tags, unusable, shapes } = await call(`${this.index}/corrections`);
    if (edits !== this.#edits || state.draft) return;
    const fresh = new Map(frames.map((frame, row) => [frame, tags[row]]));
    this.history.forget(({ frame }) => (fresh.get(frame) ?? "") !== (this.#tags.get(frame) ?? ""));
    const [points, rejected] = [shapes.length / frames.length / 2, new Set(unusable)];
    const valueOf = (frame, row) => {
      const drawn = shapeAt(shapes, row, points).map((point) => (Number.isNaN(point[0]) ? null : point));
      return { drawn: drawn.some(Boolean) ? drawn : null, unusable: rejected.has(frame) };
    };
    this.byFrame = new Map(frames.map((frame, row) => [frame, valueOf(frame, row)]));
    this.#tags = fresh;
    this.stamp = stamp;
    announce("edit");
  }

  async #put(frame, value) {
    this.#edits += 1;
    if (value) this.byFrame.set(frame, value);
    else this.byFrame.delete(frame);
    announce("edit");
    const edit = value?.drawn?.flatMap((point) => point ?? [null, null]) ?? null;
    const fields = { frame, edit, unusable: Boolean(value?.unusable) };
    this.#unsaved.set(frame, fields);
    this.#storeUnsaved(frame);
    announce("saving");
    try {
      await post(() => this.#send(fields));
      state.clip?.measures.refresh(frame);
      announce("saved");
    } catch (error) {
      this.history.forget((edit) => edit.frame === frame);
      this.stamp = null;
      this.reload();
      throw error;
    } finally {
      if (this.#unsaved.get(frame) === fields) this.#unsaved.delete(frame);
      if (!state.isHandedOver) this.#storeUnsaved(frame);
    }
  }

  async #send(fields) {
    try {
      const { tag } = await call(`${this.index}/correct`, this.#withTag(fields));
      this.#tags.set(fields.frame, tag);
    } catch (error) {
      // A stored edit that is gone from the browser was saved by the restarted studio's tab.
      const wasTaken = error instanceof Offline && !isStored(storageKey(this.key, fields.frame));
      if (!wasTaken) throw error;
      state.isHandedOver = true;
      cover({ title: "The restarted studio has this tab's edits", text: "Go on in its tab, and close this one.", failed: true });
    }
  }

  #withTag = (fields) => ({ ...fields, seen: this.#tags.get(fields.frame) ?? "" });

  #storeUnsaved(frame) {
    const fields = this.#unsaved.get(frame);
    store(storageKey(this.key, frame), fields && this.#withTag(fields));
  }
}
