// The review queue.

import { runJob } from "../shared/api.js";
import { whenSaved } from "../shared/outbox.js";
import { $, count, element, note, progressBar, toast } from "../shared/page.js";
import { accept } from "./editing.js";
import { correctionOf, open, openIndex } from "./opening.js";
import { stop } from "./player.js";
import { on, recordingAt, state } from "./state.js";

/** As the server ranked it (see `review.py`), each item with its button. */
let queue = { items: [], flagged: 0, notes: [] };
let current = -1;
let busy = false;
/** The choices changed while a ranking was under way. */
let mustRankAgain = false;

const spansCorpus = () => state.recordings.length > 1 && $("scope").value === "corpus";
const isDone = ({ recording, frame }) => Boolean(correctionOf(recording, frame));
const flaggedLeft = () => queue.flagged - queue.items.filter((item) => item.flag !== "ok" && isDone(item)).length;

$("review").onsubmit = (event) => event.preventDefault();
$("review").onchange = () => {
  document.activeElement.blur();
  rank();
};
// A corpus's queue outlasts the recordings that it leads through. A recording's own follows its tracks.
on("recordings", () => {
  $("scope").hidden = state.recordings.length < 2;
  if (spansCorpus()) rank();
});
on("clip", () => {
  if (state.clip && !spansCorpus()) rank();
});
on("edit", showProgress);

async function rank() {
  mustRankAgain = busy;
  if (busy) return;
  busy = true;
  [queue, current] = [{ items: [], flagged: 0, notes: [] }, -1];
  $("reviewed").replaceChildren();
  const only = spansCorpus() ? null : openIndex();
  const fields = { only, informative: $("order").value === "informative", phones: $("phones").value };
  try {
    await whenSaved();
    const found = await runJob("review", fields, (job) => $("queue").replaceChildren(progressBar(job), note("Ranking frames…")));
    const items = found.items.filter(({ recording }) => recordingAt(recording));
    queue = { ...found, items: items.map((item, place) => ({ ...item, button: queueButton(item, place) })) };
    $("queue").replaceChildren(...queue.notes.map((text) => note(text, "doubt")), ...queue.items.map(({ button }) => button));
  } catch (error) {
    $("queue").replaceChildren(note(error.message, "problem"));
  }
  busy = false;
  if (mustRankAgain) rank();
  else showProgress();
}

function queueButton({ recording, frame, quality, phone, flag }, place) {
  const title = spansCorpus() ? `${recordingAt(recording).name} · ${frame}` : `Frame ${frame}`;
  return element(
    "button",
    { onclick: () => visit(place), title },
    element("span", {}, title),
    element("i", {}, phone),
    element("output", { title: "Quality" }, flag === "bad_frame" ? "black" : quality.toFixed(2)),
  );
}

function showProgress() {
  if (busy || $("queue").querySelector(".problem")) return;
  const { items } = queue;
  for (const { recording, frame, flag, button } of items) {
    const correction = correctionOf(recording, frame);
    if (correction) button.className = correction.unusable ? "unusable" : "corrected";
    else button.className = flag;
  }
  const [done, left] = [items.filter(isDone).length, flaggedLeft()];
  const flagged = left ? `${count(left, "doubtful or black moment")} left.` : "No doubtful or black frame needs checking.";
  if (done < items.length) {
    $("reviewed").replaceChildren(progressBar({ done, total: items.length }), note(`${done} of ${items.length} done. ${flagged}`));
  } else {
    const verdict = items.length ? `This queue is done. ${flagged} Q ranks again.` : "Done: nothing is left to review.";
    $("reviewed").replaceChildren(note(verdict, "hint done"));
  }
}

function visit(place) {
  const { items } = queue;
  if (!items[place]) return;
  current = place;
  items.forEach(({ button }, k) => (button.ariaCurrent = k === place));
  items[place].button.scrollIntoView({ block: "nearest" });
  stop();
  open(items[place].recording, items[place].frame);
}

/** On to the next frame that is not dealt with. While flagged ones are left, a new queue follows. */
async function next() {
  if (busy) return;
  const place = queue.items.findIndex((item, k) => k > current && !isDone(item));
  if (place >= 0) return visit(place);
  const skipped = queue.items.filter((item) => !isDone(item)).length;
  if (skipped) {
    current = -1;
    toast(`That was the last. Press N again for the ${count(skipped, "frame")} that you passed over.`, "warn");
  } else if (flaggedLeft()) {
    await rank();
    visit(0);
  } else toast("The review is done.");
}

function acceptAndGoOn() {
  accept();
  return next();
}

function cycle(id) {
  $(id).selectedIndex = ($(id).selectedIndex + 1) % $(id).length;
  rank();
}

export const reviewCommands = [
  { id: "next", key: "N", label: "Next in the queue", run: next, always: true },
  { id: "previous", key: "P", label: "Previous in the queue", run: () => visit(current - 1), always: true },
  { key: "Shift+A", label: "Accept, then go to the next", run: acceptAndGoOn },
  { id: "rank", key: "Q", label: "Rank the frames again", run: rank, always: true },
  { key: "W", label: "Worst or most informative", run: () => cycle("order") },
  { key: "Shift+W", label: "Corpus or this recording", run: () => cycle("scope") },
  { key: "/", label: "Only within some phones", run: () => $("phones").select() },
];
