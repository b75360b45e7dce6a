// Opening a recording, and keeping up with the server: its jobs, new results, another tab's edits.

import { call, latestOnly, Offline } from "../shared/api.js";
import { allSaved } from "../shared/outbox.js";
import { $, count, cover, element, showOffline, toast } from "../shared/page.js";
import { Clip } from "./clip.js";
import { Corrections } from "./corrections.js";
import { announce, goTo, on, recordingAt, state } from "./state.js";
import { askOpenerForEdits, saveStoredEdits } from "./unsaved.js";

const POLL_MS = { busy: 50, idle: 1500 };
/** Browsers limit how often a page may change its address. */
const ADDRESS_DELAY_MS = 300;
/** By recording, so that undo outlasts a visit to another. */
const corrections = new Map();
/** The number of the open recording. */
let index = 0;
let pollTimer = 0;
/** The version of the corpus's results that the list of recordings shows. */
let listedVersion = null;
let hasStarted = false;

export const openIndex = () => index;
export const correctionOf = (recording, frame) => corrections.get(recording)?.get(frame);

export async function listRecordings() {
  const { recordings, isCorpus, tables, version } = await call("recordings");
  Object.assign(state, { recordings, isCorpus, tables });
  listedVersion = version;
  const option = ({ index, name, failed }) => element("option", { value: index }, failed ? `${name} (failed)` : name);
  $("recording").replaceChildren(...recordings.map(option));
  $("recording").disabled = recordings.length < 2;
  showName();
  announce("recordings");
}
$("recording").onchange = ({ target }) => open(Number(target.value));

export function open(wanted, frame = 0) {
  if (state.clip?.index === wanted) return goTo(frame);
  index = wanted;
  if (!corrections.has(index)) corrections.set(index, new Corrections(recordingAt(index)));
  state.frame = frame;
  showName();
  close({ title: `Opening ${recordingAt(index).name}` });
  poll();
}

function showName() {
  const { name, speaker } = recordingAt(index) ?? {};
  document.title = `${name ?? ""} · uvula`;
  $("recording").value = index;
  $("speaker").textContent = speaker ? `Speaker ${speaker}` : "";
}

function close(reason) {
  state.clip = null;
  announce("clip");
  cover(reason);
}

export const poll = latestOnly(async () => {
  clearTimeout(pollTimer);
  let busy = false;
  try {
    busy = await update(index);
    showOffline(null);
  } catch (error) {
    if (error instanceof Offline) showOffline(error);
    else close({ title: "This recording cannot be opened", text: error.message, failed: true });
  }
  pollTimer = setTimeout(poll, POLL_MS[busy ? "busy" : "idle"]);
});

/** Fetch whatever has changed on the server. Returns whether to ask again soon. */
async function update(asked) {
  const status = await call(`${asked}/status`);
  const { job } = status;
  const own = corrections.get(asked);
  if (state.isCorpus) await followCorpus(status);
  if (asked !== index) return true;
  if (!status.tracks) {
    if (job.error) throw new Error(job.error);
    const text = job.total ? `${job.done.toLocaleString("en")} of ${count(job.total, "frame")}` : "";
    cover({ ...job, title: `Tracking ${recordingAt(asked).name}`, text });
    return true;
  }
  if (!hasStarted) {
    hasStarted = true;
    askOpenerForEdits();
    await saveStoredEdits();
  }
  // A drawing's points belong to one version of the tracks.
  const isNew = status.tracks !== state.clip?.version;
  if (status.labels !== own.stamp || isNew) {
    await own.reload();
    state.clip?.measures.refresh();
  }
  if (isNew && !state.draft) await load(asked, own);
  $("labels-name").textContent = status.labelsName;
  state.job = job;
  announce("job");
  return job.busy;
}

function showOutOfDate(outOfDate) {
  if (outOfDate === state.outOfDate) return;
  state.outOfDate = outOfDate;
  announce("tables");
}

async function followCorpus({ results, outOfDate }) {
  showOutOfDate(outOfDate || !allSaved());
  if (results === listedVersion) return;
  const { name } = recordingAt(index);
  await listRecordings();
  if (recordingAt(index)) return;
  toast(`${name} is no longer in the corpus.`, "warn");
  open(state.recordings.find(({ failed }) => !failed).index);
}

async function load(asked, own) {
  const clip = new Clip(asked, await call(`${asked}/metadata`), own);
  if (asked !== index) return;
  state.clip = clip;
  cover(null);
  announce("clip");
  goTo(state.frame);
  if (clip.problems.length) toast(clip.problems.join(" "), "bad");
}

on("saving", () => showOutOfDate(true));
on("saved", () => {
  if (state.isCorpus) poll();
});

// The address holds the place, so that a reload comes back to it.
let addressTimer = 0;
on("frame", () => {
  clearTimeout(addressTimer);
  addressTimer = setTimeout(() => history.replaceState(null, "", `#${index}:${state.frame}`), ADDRESS_DELAY_MS);
});
