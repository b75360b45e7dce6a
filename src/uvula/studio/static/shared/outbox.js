// Edits on their way to the disk: sent in order, and kept until the server has them.

import { $ } from "./page.js";
import { withRetry } from "./retry.js";

let unsaved = 0;
let last = Promise.resolve();

export const allSaved = () => unsaved === 0;
/** Resolves once every edit so far is saved or refused. */
export const whenSaved = () => last;

/** Resolves once `send` has gone through, and rejects if the server refused it. */
export function post(send) {
  unsaved += 1;
  showSaveState("busy", "Saving…");
  const sent = last
    .then(() => withRetry(send, () => showSaveState("bad", "Not saved yet")))
    .finally(() => (unsaved -= 1));
  last = sent.then(
    () => {
      if (allSaved()) showSaveState("good", "Saved");
    },
    () => showSaveState("bad", "Not saved"),
  );
  return sent;
}

/** `kind` is "good", "busy", "warn" or "bad". */
export function showSaveState(kind, text) {
  Object.assign($("saved"), { className: `pill ${kind}`, textContent: text });
}

addEventListener("beforeunload", (event) => {
  if (!allSaved()) event.preventDefault();
});
