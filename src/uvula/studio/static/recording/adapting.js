// The panel that adapts the model to the corrections, and reports what that gained.

import { call } from "../shared/api.js";
import { whenSaved } from "../shared/outbox.js";
import { $, count, element, note, progressBar, toast } from "../shared/page.js";
import { poll } from "./opening.js";
import { announce, on, state } from "./state.js";

on("clip edit job", () => {
  const { clip, job } = state;
  const edits = [...(clip?.corrections.byFrame.values() ?? [])];
  const corrected = edits.filter(({ unusable }) => !unusable).length;
  const unusable = edits.length > corrected ? `, ${edits.length - corrected} unusable` : "";
  $("edits").textContent = edits.length ? count(corrected, "corrected frame") + unusable : "No corrections yet";
  $("adapt").disabled = !clip || job.busy || !(corrected || state.isCorpus);
  $("restore").hidden = !clip?.adapted || job.busy || state.isCorpus;
  $("undo").disabled = !clip?.corrections.history.done.length;
  $("redo").disabled = !clip?.corrections.history.undone.length;
  const wasBusy = $("adaptation").querySelector("progress");
  $("adaptation").replaceChildren(...report(clip ? job : {}));
  if (wasBusy) $("adaptation").parentElement.scrollIntoView({ block: "end" }); // On a short screen.
});

function report(job) {
  if (job.busy) return [progressBar(job), note(`${job.title}…`)];
  if (job.error) return [note(job.error, "problem")];
  if (!job.result?.frames) return [note("Correct or accept a few varied frames, then adapt the model to them.")];
  const { leftOut, frames, isOwnModel } = job.result;
  if (!leftOut) return [note("Adapted. With two or more corrected frames, the error can be measured too.")];
  const [scale, unit] = state.clip.pixelMm ? [state.clip.pixelMm, "mm"] : [1, "px"];
  const [before, after] = [leftOut.beforePx, leftOut.afterPx].map((px) => (px * scale).toFixed(2));
  const figure = (id, value, word) => element("div", {}, element("b", { id }, value), `${unit} ${word}`);
  const className = `gain ${Number(after) < Number(before) ? "good" : "bad"}`;
  return [
    element("div", { className }, figure("before", before, "before"), "→", figure("after", after, "after")),
    note(`Mean error on ${leftOut.frames} of ${count(frames, "corrected frame")}, each left out of training.`),
    isOwnModel ? note("If your starting model learned from these frames, both are too low.") : "",
  ];
}

async function start(name) {
  const { index } = state.clip;
  await whenSaved();
  await call(`${index}/${name}`);
  state.job = { busy: true, title: "Starting" };
  announce("job");
  poll();
}

function restore() {
  if (state.isCorpus) return toast("To track a corpus without adapting, give `uvula run` --no-adapt.", "warn");
  if (!state.clip.adapted) return toast("These tracks come from the starting model already.", "warn");
  if (confirm("Delete the adapted model, and retrack with the starting one? Your corrections stay.")) return start("restore");
}

export const adaptingCommands = [
  { id: "adapt", key: "T", label: "Adapt the model and retrack", run: () => start("adapt") },
  { id: "restore", key: "Shift+T", label: "Retrack with the starting model", run: restore },
];
