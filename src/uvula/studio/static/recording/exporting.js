// Tables and tracks, with the corrections in them.

import { call, runJob } from "../shared/api.js";
import { drained } from "../shared/outbox.js";
import { $, element, toast } from "../shared/page.js";
import { on, state } from "./state.js";

on("clip", () => ($("export-phones").disabled = !state.clip?.tiers.length));

async function download(kind) {
  const { index } = state.clip;
  $("exports").hidePopover();
  toast("Preparing the file…", "busy");
  await drained();
  const href = URL.createObjectURL(await call(`${index}/export`, { kind }));
  const name = `${state.recordings[index].name.replaceAll("/", "_")}.${kind}.csv`;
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
  toast(await runJob("rerun", {}, report));
}

export const exportCommands = [
  { id: "export", key: "E", label: "List the exports", run: () => $("exports").togglePopover() },
  { id: "export-frames", key: "1", label: "Table with a row per frame", run: () => download("frames") },
  { id: "export-phones", key: "2", label: "Table with a row per phone", run: () => download("phones") },
  { id: "export-tracks", key: "3", label: "Contours as CSV", run: () => download("tracks") },
  { id: "rerun", key: "U", label: "Update a corpus's results", run: rerun },
];
