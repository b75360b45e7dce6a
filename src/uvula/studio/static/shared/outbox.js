// Edits on their way to the disk: sent in order, and kept until the server has them.

import { Offline, pause } from "./api.js";
import { $, showOffline } from "./page.js";

const RETRY_MS = 1000;
let unsaved = 0;
let last = Promise.resolve();

export const allSaved = () => unsaved === 0;
export const drained = () => last;

/** Resolves once `send` has gone through, and rejects if the server refused it. */
export function post(send) {
  unsaved += 1;
  show("busy", "Saving…");
  const sent = last.then(() => insist(send)).finally(() => (unsaved -= 1));
  last = sent.then(
    () => allSaved() && show("good", "Saved"),
    () => show("bad", "Not saved"),
  );
  return sent;
}

async function insist(send) {
  for (;;) {
    try {
      const reply = await send();
      showOffline(null);
      return reply;
    } catch (error) {
      if (!(error instanceof Offline)) throw error;
      show("bad", "Not saved yet");
      showOffline(error);
      await pause(RETRY_MS);
    }
  }
}

function show(state, text) {
  Object.assign($("saved"), { className: `pill ${state}`, textContent: text });
}

addEventListener("beforeunload", (event) => allSaved() || event.preventDefault());
