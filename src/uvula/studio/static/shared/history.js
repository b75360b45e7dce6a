// Undo and redo, over edits {before, after}.

export class History {
  done = [];
  undone = [];

  /** `apply(edit, value)` puts one side of an edit into effect. */
  constructor(apply) {
    this.apply = apply;
  }

  perform(edit) {
    this.undone = [];
    this.done.push(edit);
    this.apply(edit, edit.after);
  }

  undo() {
    return this.#move(this.done, this.undone, "before");
  }

  redo() {
    return this.#move(this.undone, this.done, "after");
  }

  /** Undoing what another tab has since changed would overwrite its work. */
  forget(isStale) {
    this.done = this.done.filter((edit) => !isStale(edit));
    this.undone = this.undone.filter((edit) => !isStale(edit));
  }

  #move(from, to, side) {
    const edit = from.pop();
    if (edit) {
      to.push(edit);
      this.apply(edit, edit[side]);
    }
    return edit;
  }
}
