// Calls that outlast a cut in the network.

import { call, Offline, pause } from "../shared/api.js";
import { showOffline } from "../shared/page.js";

const RETRY_MS = 1000;

/** For calls that change nothing, and so may be repeated. */
export async function callPatiently(path, fields) {
  for (;;) {
    try {
      const reply = await call(path, fields);
      showOffline(null);
      return reply;
    } catch (error) {
      if (!(error instanceof Offline)) throw error;
      showOffline(error);
      await pause(RETRY_MS);
    }
  }
}
