// Tables and tracks, with the corrections in them.

import { call, runJob } from "../shared/api.js";
import { whenSaved } from "../shared/outbox.js";
import { $, count, element, note, toast } from "../shared/page.js";
import { poll } from "./opening.js";
import { on, recordingAt, state } from "./state.js";

/** Time enough for the browser to save a download, before its memory is freed. */
const DOWNLOAD_MS = 60000;
const MAX_NAMES = 3;

const few = (names) =>
  names.slice(0, MAX_NAMES).join(", ") + (names.length > MAX_NAMES ? ` and ${names.length - MAX_NAMES} more` : "");

on("clip", () => ($("export-phones").disabled = !state.clip?.tiers.length));
on("recordings tables", () => {
  const { isCorpus, outOfDate, tables } = state;
  $("rerun").hidden = $("tables").hidden = !isCorpus;
  $("rerun").className = outOfDate ? "primary" : "";
  $("tables").className = `pill ${outOfDate ? "warn" : "good"}`;
  $("tables").textContent = outOfDate ? "Tables are out of date" : "Tables are up to date";
  const link = ([name, rows]) => element("p", {}, element("a", { href: `api/tables/${name}`, download: name }, name), `, ${rows}`);
  const warning = outOfDate ? note("These lack the latest changes. Press U first.", "doubt") : "";
  if (!isCorpus) return;
  $("corpus-tables").replaceChildren(element("h2", {}, "The whole corpus"), warning, ...Object.entries(tables).map(link));
});

async function download(kind) {
  const { index } = state.clip;
  $("exports").hidePopover();
  toast("Preparing the file…", "busy");
  await whenSaved();
  const href = URL.createObjectURL(await call(`${index}/export`, { kind }));
  const name = `${recordingAt(index).name.replaceAll("/", "_")}.${kind}.csv`;
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MS);
  toast(`Downloaded ${name}`);
}

async function rerun() {
  if (!state.isCorpus) return;
  $("exports").hidePopover();
  await whenSaved();
  const report = ({ title = "Starting", done, total }) =>
    toast(total ? `${title}: ${done} of ${total}` : `${title}…`, "busy");
  const { outOfDate, known, new: failed } = await runJob("rerun", {}, report);
  poll();
  const verdict = outOfDate ? "Updated, but more has changed meanwhile. Press U again." : "The tables and the report are up to date.";
  if (failed.length) return toast(`${verdict} But the run failed on ${few(failed)}; the report says why.`, "bad");
  const still = known.length ? ` As before, ${count(known.length, "recording")} failed: ${few(known)}.` : "";
  toast(verdict + still, outOfDate ? "warn" : "good");
}

export const exportCommands = [
  { id: "export", key: "E", label: "List the exports", run: () => $("exports").togglePopover(), always: true },
  { id: "export-frames", key: "1", label: "Table with a row per frame", run: () => download("frames") },
  { id: "export-phones", key: "2", label: "Table with a row per phone", run: () => download("phones") },
  { id: "export-tracks", key: "3", label: "Contours as CSV", run: () => download("tracks") },
  { id: "rerun", key: "U", label: "Update a corpus's results", run: rerun, always: true },
];
