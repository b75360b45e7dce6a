// The review queue.

import { runJob } from "../shared/api.js";
import { drained } from "../shared/outbox.js";
import { $, element, note, progressBar } from "../shared/page.js";
import { accept } from "./editing.js";
import { open, openIndex } from "./opening.js";
import { stop } from "./player.js";
import { on, state } from "./state.js";

let items = [];
let current = -1;
let busy = false;

$("review").onsubmit = (event) => event.preventDefault();
$("review").onchange = () => (document.activeElement.blur(), rank());
on("clip edit", () => {
  const { clip } = state;
  for (const { recording, frame, button } of items) {
    if (recording === clip?.index) button.className = clip.flagOf(frame);
  }
});

export async function rank() {
  if (busy) return void (busy = "again");
  busy = true;
  [items, current] = [[], -1];
  const wholeCorpus = $("scope").value === "corpus" && state.recordings.length > 1;
  const phones = $("phones").value;
  const fields = { only: wholeCorpus ? null : openIndex(), informative: $("order").value === "informative", phones };
  try {
    await drained();
    const found = await runJob("review", fields, (job) =>
      $("queue").replaceChildren(progressBar(job), note("Ranking frames…")),
    );
    items = found.map((item, place) => ({ ...item, button: listed(item, place, wholeCorpus) }));
    const empty = phones.trim() ? "No unreviewed frame lies in these phones." : "Nothing is left to review.";
    $("queue").replaceChildren(...items.map(({ button }) => button), items.length ? "" : note(empty));
  } catch (error) {
    $("queue").replaceChildren(note(error.message, "problem"));
  }
  const again = busy === "again";
  busy = false;
  if (again) rank();
}

function listed({ recording, frame, quality, phone }, place, named) {
  const title = named ? `${state.recordings[recording].name} · ${frame}` : `Frame ${frame}`;
  return element(
    "button",
    { onclick: () => visit(place), title, className: quality < 0.5 ? "doubtful" : "ok" },
    element("span", {}, title),
    element("i", {}, phone),
    element("output", { title: "Quality" }, quality.toFixed(2)),
  );
}

function visit(place) {
  if (!items[place]) return;
  current = place;
  items.forEach(({ button }, k) => (button.ariaCurrent = k === place));
  items[place].button.scrollIntoView({ block: "nearest" });
  stop();
  open(items[place].recording, items[place].frame);
}

function cycle(id) {
  $(id).selectedIndex = ($(id).selectedIndex + 1) % $(id).length;
  rank();
}

export const reviewCommands = [
  { id: "next", key: "N", label: "Next in the queue", run: () => visit(current + 1), always: true },
  { id: "previous", key: "P", label: "Previous in the queue", run: () => visit(current - 1), always: true },
  { key: "Shift+A", label: "Accept, then go to the next", run: () => (accept(), visit(current + 1)) },
  { id: "rank", key: "Q", label: "Rank the frames again", run: rank },
  { key: "W", label: "Worst or most informative", run: () => cycle("order") },
  { key: "Shift+W", label: "Corpus or this recording", run: () => cycle("scope") },
  { key: "/", label: "Only within some phones", run: () => $("phones").select() },
];
