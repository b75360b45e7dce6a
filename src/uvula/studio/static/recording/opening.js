// Opening a recording, and keeping up with the server: its jobs, new tracks, another tab's edits.

import { call, latestOnly, Offline } from "../shared/api.js";
import { $, count, cover, showOffline, toast } from "../shared/page.js";
import { Clip } from "./clip.js";
import { Corrections } from "./corrections.js";
import { announce, goTo, on, state } from "./state.js";

const POLL_MS = { busy: 50, idle: 1500 };
/** By recording, so that undo outlasts a visit to another. */
const corrections = new Map();
let [index, timer] = [0, 0];

export const openIndex = () => index;

export function open(wanted, frame = 0) {
  if (state.clip?.index === wanted) return goTo(frame);
  index = wanted;
  Object.assign(state, { clip: null, frame });
  const { name } = state.recordings[index];
  document.title = `${name} · uvula`;
  $("recording").selectedIndex = index;
  if (!corrections.has(index)) corrections.set(index, new Corrections(index));
  announce("clip");
  cover({ title: `Opening ${name}` });
  poll();
}

export const poll = latestOnly(async () => {
  clearTimeout(timer);
  let busy = false;
  try {
    busy = await update(index);
    showOffline(null);
  } catch (error) {
    if (error instanceof Offline) showOffline(error);
    else if (state.clip) toast(error.message, "bad");
    else cover({ title: "This recording cannot be opened", text: error.message, failed: true });
  }
  timer = setTimeout(poll, POLL_MS[busy ? "busy" : "idle"]);
});

async function update(asked) {
  const status = await call(`${asked}/status`);
  const { job } = status;
  const own = corrections.get(asked);
  if (asked !== index) return true;
  if (!status.tracks) {
    if (job.error) throw new Error(job.error);
    const text = job.total ? `${job.done.toLocaleString("en")} of ${count(job.total, "frame")}` : "";
    cover({ ...job, title: `${job.title} ${state.recordings[asked].name}`, text });
    return true;
  }
  if (status.labels !== own.stamp) {
    await own.reload();
    state.clip?.measures.refresh();
  }
  if (status.tracks !== state.clip?.version && !state.draft) await load(asked, own);
  $("labels-name").textContent = status.labelsName;
  state.job = job;
  announce("job");
  return job.busy;
}

async function load(asked, own) {
  const clip = new Clip(asked, await call(`${asked}/outline`), own);
  if (asked !== index) return;
  state.clip = clip;
  cover(null);
  announce("clip");
  goTo(state.frame);
  if (clip.problems.length) toast(clip.problems.join(" "), "bad");
}

// The server may have had to predict the frame anew.
on("reverted", poll);

// The address holds the place, so that a reload comes back to it.
let addressTimer = 0;
on("frame", () => {
  clearTimeout(addressTimer);
  addressTimer = setTimeout(() => history.replaceState(null, "", `#${index}:${state.frame}`), 300);
});
