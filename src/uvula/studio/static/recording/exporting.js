// Tables and tracks, with the corrections in them.

import { call, runJob } from "../shared/api.js";
import { drained } from "../shared/outbox.js";
import { $, count, element, note, toast } from "../shared/page.js";
import { poll } from "./opening.js";
import { on, recordingAt, state } from "./state.js";

on("clip", () => ($("export-phones").disabled = !state.clip?.tiers.length));
on("recordings tables", () => {
  const { isCorpus, behind, tables } = state;
  $("rerun").hidden = $("tables").hidden = !isCorpus;
  $("rerun").className = behind ? "primary" : "";
  $("tables").className = `pill ${behind ? "behind" : "good"}`;
  $("tables").textContent = behind ? "Tables are behind" : "Tables are up to date";
  const link = ([name, rows]) => element("p", {}, element("a", { href: `api/tables/${name}`, download: name }, name), `, ${rows}`);
  const warning = behind ? note("These lack the latest changes. Press U first.", "doubt") : "";
  $("corpus-tables").replaceChildren(...(isCorpus ? [element("h2", {}, "The whole corpus"), warning, ...Object.entries(tables).map(link)] : []));
});

async function download(kind) {
  const { index } = state.clip;
  $("exports").hidePopover();
  toast("Preparing the file…", "busy");
  await drained();
  const href = URL.createObjectURL(await call(`${index}/export`, { kind }));
  const name = `${recordingAt(index).name.replaceAll("/", "_")}.${kind}.csv`;
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
  toast(`Downloaded ${name}`);
}

async function rerun() {
  if (!state.isCorpus) return;
  $("exports").hidePopover();
  await drained();
  const report = ({ title = "Starting", done, total }) =>
    toast(total ? `${title}: ${done} of ${total}` : `${title}…`, "busy");
  const { behind, known, new: failed } = await runJob("rerun", {}, report);
  poll();
  const verdict = behind ? "Updated, but more has changed meanwhile. Press U again." : "The tables and the report are up to date.";
  const few = (names) => names.slice(0, 3).join(", ") + (names.length > 3 ? ` and ${names.length - 3} more` : "");
  if (failed.length) return toast(`${verdict} But the run failed on ${few(failed)}; the report says why.`, "bad");
  const still = known.length ? ` As before, ${count(known.length, "recording")} failed: ${few(known)}.` : "";
  toast(verdict + still, behind ? "warn" : "good");
}

export const exportCommands = [
  { id: "export", key: "E", label: "List the exports", run: () => $("exports").togglePopover(), always: true },
  { id: "export-frames", key: "1", label: "Table with a row per frame", run: () => download("frames") },
  { id: "export-phones", key: "2", label: "Table with a row per phone", run: () => download("phones") },
  { id: "export-tracks", key: "3", label: "Contours as CSV", run: () => download("tracks") },
  { id: "rerun", key: "U", label: "Update a corpus's results", run: rerun, always: true },
];
