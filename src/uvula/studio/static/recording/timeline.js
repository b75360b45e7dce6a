// The lanes under the picture, on one time axis, and the overview of the whole recording.

import { onDrag, onWheel, painter, place } from "../shared/canvas.js";
import { $, clamp, element } from "../shared/page.js";
import * as lanes from "./lanes.js";
import { play, seek } from "./player.js";
import { on, state } from "./state.js";

/** How much time the lanes show at first: about a sentence. */
const FIRST_SECONDS = 4;
/** And the fewest frames that they can be zoomed to. */
const MIN_FRAMES = 6;
/** A cursor within this share of a page beyond its end has run off it, and has not jumped. */
const RUN_OFF_SHARE = 0.1;
const COLOURS = ["#E69F00", "#56B4E9", "#CC79A7", "#F0E442"];
const chosen = new Set(JSON.parse(localStorage.variables ?? '["lip_aperture_mm", "tongue_tip_degree_mm"]'));
const axis = $("axis");
let span = { start: 0, end: FIRST_SECONDS };
/** How long a stretch the user last asked for, which a short recording may not fill. */
let seconds = FIRST_SECONDS;
let rows = [];

const UNITS = { mm: " mm", deg: "°" };
const withUnit = (value, name) => {
  const unit = UNITS[name.split("_").at(-1)];
  return unit ? value.toFixed(1) + unit : value.toFixed(2);
};
const plainName = (name) => name.replace(/_(mm|deg)$/, "").replaceAll("_", " ");
const timeAt = (x, stretch, target) => stretch.start + (x / target.clientWidth) * (stretch.end - stretch.start);
const percent = (time, { start, end }) => (100 * (time - start)) / (end - start);
const redrawOverview = painter($("overview"), (...canvas) => {
  if (state.clip) lanes.quality(state.clip, state.clip, ...canvas);
});

on("clip", () => {
  build();
  redrawOverview();
  if (state.clip) show(span.start, seconds);
});
on("frame", follow);
on("edit", () => {
  redrawOverview();
  redraw("quality");
});
on("measures", () => {
  redraw("variable");
  showCursor();
});

onDrag(axis, ([x]) => {
  if (!state.clip) return;
  const scrub = ([to]) => seek(state.clip.frameAt(timeAt(clamp(to, 0, axis.clientWidth), span, axis)));
  scrub([x]);
  return { move: scrub };
});
onDrag($("overview"), (at) => {
  if (!state.clip) return;
  const scrub = ([x]) => seek(state.clip.frameAt(timeAt(x, state.clip, $("overview"))));
  scrub(at);
  return { move: scrub };
});
onWheel(axis, (factor, [x], { deltaX, deltaY }) => {
  if (!state.clip) return;
  if (Math.abs(deltaX) > Math.abs(deltaY)) show(timeAt(deltaX, span, axis), span.end - span.start);
  else zoom(factor, timeAt(x, span, axis));
});
axis.ondblclick = (event) => {
  const time = timeAt(place(event, axis)[0], span, axis);
  const under = rows.find(({ canvas }) => canvas.getBoundingClientRect().bottom > event.clientY);
  const interval = under?.intervals?.find(([start, end]) => start <= time && time < end);
  if (interval) play(interval[0], interval[1]);
};

function build() {
  const { clip } = state;
  rows = clip ? rowsOf(clip) : [];
  $("lanes").replaceChildren(...rows.map(({ node }) => node));
  $("variables").replaceChildren(element("h2", {}, "Tract variables"), ...(clip?.variables.map(choice) ?? []));
}

function rowsOf(clip) {
  const made = [row("ruler", clip.timed ? "seconds" : "frames", lanes.ruler), row("quality", "quality", lanes.quality)];
  if (clip.soundStart !== null) made.push(row("sound", "0–5 kHz", lanes.spectrogram(() => redraw("sound"))));
  for (const { name, intervals } of clip.tiers) made.push(row("tier", name, lanes.tier(intervals), { intervals }));
  for (const [k, name] of clip.variables.filter((name) => chosen.has(name)).entries()) {
    made.push(row("variable", plainName(name), lanes.variable(name, COLOURS[k % COLOURS.length]), { name }));
  }
  return made;
}

function row(kind, title, draw, facts) {
  const [canvas, value] = [element("canvas"), element("output")];
  const label = element("div", { title }, element("span", {}, title), value);
  const { clip } = state;
  return {
    ...facts,
    kind,
    canvas,
    value,
    node: element("div", { className: `lane ${kind}` }, label, canvas),
    redraw: painter(canvas, (...surface) => draw(clip, span, ...surface)),
  };
}

function choice(name) {
  const onchange = () => {
    if (chosen.has(name)) chosen.delete(name);
    else chosen.add(name);
    localStorage.variables = JSON.stringify([...chosen]);
    build();
    showCursor();
  };
  const box = element("input", { type: "checkbox", checked: chosen.has(name), onchange });
  return element("label", {}, box, plainName(name));
}

function redraw(kind) {
  for (const row of rows) if (!kind || row.kind === kind) row.redraw();
}

function show(start, wanted) {
  const { clip } = state;
  seconds = wanted;
  const length = Math.min(Math.max(seconds, MIN_FRAMES * clip.period), clip.end - clip.start);
  const from = clamp(start, clip.start, clip.end - length);
  span = { start: from, end: from + length };
  const [left, right] = [span.start, span.end].map((time) => percent(time, clip));
  Object.assign($("window").style, { left: `${left}%`, width: `${right - left}%` });
  redraw();
  showCursor();
}

function zoom(factor, about = state.clip.times[state.frame]) {
  show(about - (about - span.start) / factor, (span.end - span.start) / factor);
}

/** Turn the page when the cursor leaves it. Scrolling at every frame would be hard to read. */
function follow() {
  const { times, period } = state.clip;
  const [time, length] = [times[state.frame], span.end - span.start];
  if (time > span.start - period && time < span.end + period) return showCursor();
  const ranOff = time > span.end && time < span.end + RUN_OFF_SHARE * length;
  // The cursor goes near the start of the next page, or after a jump to its middle.
  const share = ranOff ? RUN_OFF_SHARE / 2 : 0.5;
  show(time - share * length, length);
}

function showCursor() {
  const { clip, frame } = state;
  if (!clip) return;
  $("cursor").style.translate = `${percent(clip.times[frame], span)}cqw`;
  for (const { name, value } of rows.filter(({ name }) => name)) {
    const found = clip.measures.get(name, frame);
    value.textContent = Number.isFinite(found) ? withUnit(found, name) : "";
  }
}

export const timelineCommands = [
  { id: "time-in", key: "I", label: "Zoom in on time", run: () => zoom(2) },
  { id: "time-out", key: "O", label: "Zoom out of time", run: () => zoom(0.5) },
  { key: "Shift+O", label: "Show the whole recording", run: () => show(0, Infinity) },
  { id: "variables", key: "V", label: "Choose tract variables", run: () => $("variables").togglePopover() },
  { gesture: "double click", label: "Play an interval" },
];
