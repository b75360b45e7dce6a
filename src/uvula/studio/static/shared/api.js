// Calls to the server. `endpoints.py` is the other end.

const ARRAYS = {
  uint8: Uint8Array,
  uint32: Uint32Array,
  float32: Float32Array,
  float64: Float64Array,
};
const NEWLINE = 10;
const FORBIDDEN = 403;
const CONFLICT = 409;
const JOB_POLL_MS = 100;

/** A message for the user, as opposed to a fault of the page. */
export class UserError extends Error {}

/** An edit was made without seeing the latest one. */
export class Conflict extends UserError {}

/** The server cannot be reached, so a call may be worth repeating. */
export class Offline extends UserError {
  message = "The studio is not answering. If you restarted it, open the new address that it printed.";
}

/** Returns the server's reply, with its arrays as typed arrays. A CSV file comes as a Blob. */
export async function call(path, fields = {}) {
  let response, bytes;
  try {
    response = await fetch(`api/${path}`, { method: "POST", body: JSON.stringify(fields) });
    if (response.headers.get("content-type").startsWith("text/csv")) return await response.blob();
    bytes = new Uint8Array(await response.arrayBuffer());
  } catch {
    throw new Offline();
  }
  if (response.status === FORBIDDEN) throw new Offline(); // A restarted studio has another token.
  if (response.status === CONFLICT) throw new Conflict(parse(bytes).error);
  if (!response.ok) throw new UserError(parse(bytes).error);
  const end = bytes.indexOf(NEWLINE);
  const body = bytes.subarray(end + 1);
  return parse(bytes.subarray(0, end), (_, value) =>
    value?.dtype ? new ARRAYS[value.dtype](body.slice(...value.bytes).buffer) : value,
  );
}

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Starts a job on the server, reports its state as it goes, and returns its result. */
export async function runJob(name, fields, report) {
  report({});
  await call(name, fields);
  for (;;) {
    const job = await call(`${name}/state`);
    if (job.error) throw new UserError(job.error);
    if (!job.busy) return job.result;
    report(job);
    await pause(JOB_POLL_MS);
  }
}

/** Runs `work` one call at a time. Of the calls made meanwhile, only the last follows. */
export function latestOnly(work) {
  let running = false;
  let waiting = null;
  return async (...given) => {
    waiting = given;
    if (running) return;
    running = true;
    try {
      while (waiting) {
        const next = waiting;
        waiting = null;
        await work(...next);
      }
    } finally {
      running = false;
    }
  };
}

function parse(bytes, reviver) {
  return JSON.parse(new TextDecoder().decode(bytes), reviver);
}
