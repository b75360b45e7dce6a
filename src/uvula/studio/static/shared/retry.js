// Calls that outlast a cut in the network.

import { call, Offline, pause } from "./api.js";
import { showOffline } from "./page.js";

const RETRY_MS = 1000;

/** Repeats `send` until the server answers. `onOffline` is called at each failed try. */
export async function withRetry(send, onOffline = () => {}) {
  for (;;) {
    try {
      const reply = await send();
      showOffline(null);
      return reply;
    } catch (error) {
      if (!(error instanceof Offline)) throw error;
      onOffline();
      showOffline(error);
      await pause(RETRY_MS);
    }
  }
}

/** For calls that change nothing, and so may be repeated. */
export const callWithRetry = (path, fields) => withRetry(() => call(path, fields));
