// The lanes of the timeline. Each draws the stretch `span`, which is {start, end} in seconds.

import { call, latestOnly } from "../shared/api.js";
import { greyImage, polyline } from "../shared/canvas.js";

const FLAG_COLOURS = { corrected: "#4cc38a", unusable: "#c678dd", bad_frame: "#e5484d" };
/** A colour for each step of 0.05 in quality, from 1 down to 0.5, under which a frame is doubtful. */
const QUALITY_COLOURS = "#1d2733 #222e3c #293747 #344355 #4a4f52 #6b5f48 #94733f #bf8839 #e6a23c #e9783f #e5484d".split(" ");
const QUALITY_STEP = 0.05;
const FAINT = "#8d97a5";
const TEXT = "#e6e9ee";
// Sizes in CSS pixels, chosen by eye.
const MIN_TICK_SPACING_PX = 80;
const TICK_PX = 7;
/** Narrower intervals are skipped, or drawn without their label. */
const MIN_INTERVAL_PX = 2;
const MIN_LABELLED_PX = 9;
const MARGIN_PX = 4;
/** The least range of a lane, so that a variable that stays still is not drawn as large noise. */
const MIN_RANGE = { share: 0.01, other: 1 };
/** The grey of silence in the spectrogram. */
const SILENCE_GREY = 245;

const xOf = (time, { start, end }, width) => ((time - start) / (end - start)) * width;

/** Calls `visit(left, right, first, last)` for each frame, or each screen column if that is wider. */
function eachColumn(clip, span, width, visit) {
  const [from, to] = [clip.frameAt(span.start), clip.frameAt(span.end)];
  const step = Math.ceil((to - from + 1) / width);
  const edge = (frame) => {
    const time = frame < clip.length ? clip.times[frame] - clip.period / 2 : clip.end;
    return Math.round(xOf(time, span, width));
  };
  for (let first = from - (from % step); first <= to; first += step) {
    const last = Math.min(first + step, clip.length) - 1;
    visit(edge(first), edge(last + 1), first, last);
  }
}

/** Ticks at round numbers of seconds, or of frames if the recording has no timing. */
export function ruler(clip, span, context, width, height) {
  const perSecond = clip.timed ? 1 : 1 / clip.period;
  const least = ((span.end - span.start) * perSecond * MIN_TICK_SPACING_PX) / width;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = Math.max(clip.timed ? 0 : 1, [1, 2, 5, 10].find((k) => k * power >= least) * power);
  const digits = Math.max(0, -Math.floor(Math.log10(step) + 1e-9));
  Object.assign(context, { fillStyle: FAINT, font: context.font.replace("12px", "11px") });
  for (let k = Math.ceil((span.start * perSecond) / step); k * step < span.end * perSecond; k++) {
    const x = Math.round(xOf((k * step) / perSecond, span, width));
    context.fillRect(x, height - TICK_PX, 1, TICK_PX);
    context.fillText((k * step).toFixed(digits), x + 4, height - 5);
  }
}

/** Dark where the tracker is sure, through amber to red. A column shows its worst frame. */
export function quality(clip, span, context, width, height) {
  eachColumn(clip, span, width, (left, right, first, last) => {
    let [doubt, marked] = [0, null];
    for (let frame = first; frame <= last; frame++) {
      marked = FLAG_COLOURS[clip.flagOf(frame)] ?? marked;
      doubt = Math.max(doubt, 1 - clip.quality[frame] || 0);
    }
    context.fillStyle = marked ?? QUALITY_COLOURS[Math.min(Math.floor(doubt / QUALITY_STEP), QUALITY_COLOURS.length - 1)];
    context.fillRect(left, 0, right - left, height);
  });
}

export function tier(intervals) {
  return (clip, span, context, width, height) => {
    Object.assign(context, { textAlign: "center", textBaseline: "middle" });
    context.font = context.font.replace("12px", "13px");
    let drawn = -Infinity;
    for (const [start, end, label] of intervals) {
      const [left, right] = [start, end].map((time) => xOf(time, span, width));
      if (right < 0 || left > width || right - drawn < MIN_INTERVAL_PX) continue;
      drawn = right;
      const [from, to] = [Math.max(left, 0), Math.min(right, width)];
      context.fillStyle = label.trim() ? "#2a323e" : "#0000";
      context.fillRect(from, 0, to - from, height);
      context.fillStyle = "#5d8fc9";
      for (const x of [left, right]) context.fillRect(Math.round(x), 0, 1, height);
      context.fillStyle = TEXT;
      if (start === end) context.fillText(label, left + 4 + context.measureText(label).width / 2, height / 2);
      else if (to - from > MIN_LABELLED_PX) context.fillText(label, (from + to) / 2, height / 2 + 1, to - from - 4);
    }
  };
}

export function variable(name, colour) {
  return (clip, span, context, width, height) => {
    const { measures } = clip;
    context.fillStyle = FAINT;
    if (measures.problem) return context.fillText(measures.problem, 8, height / 2 + 4, width - 16);
    measures.want(clip.frameAt(span.start), clip.frameAt(span.end));
    const runs = [[]];
    let [low, high] = [Infinity, -Infinity];
    eachColumn(clip, span, width, (left, right, first, last) => {
      const values = [];
      for (let frame = first; frame <= last; frame++) values.push(measures.get(name, frame));
      const known = values.filter(Number.isFinite);
      if (!known.length) return runs.push([]);
      const [least, most] = [Math.min(...known), Math.max(...known)];
      [low, high] = [Math.min(low, least), Math.max(high, most)];
      runs.at(-1).push([(left + right) / 2, least], [(left + right) / 2, most]);
    });
    const range = Math.max(high - low, name.endsWith("_share") ? MIN_RANGE.share : MIN_RANGE.other);
    const yOf = (value) => height - MARGIN_PX - ((value - low) / range) * (height - 2 * MARGIN_PX);
    for (const run of runs) polyline(context, run.map(([x, value]) => [x, yOf(value)]), colour, 1.5);
  };
}

/** Shows the last picture, in its right place, until that of the new stretch has come. */
export function spectrogram(redraw) {
  let [shown, asked] = [null, null];
  const fetch = latestOnly(async (clip, { start, end }, columns) => {
    await clip.frames.arrived();
    const { levels, size } = await call(`${clip.index}/spectrum`, { start, end, columns });
    shown = { start, end, image: greyImage(levels, size, (byte) => SILENCE_GREY - byte) };
    redraw();
  });
  return (clip, span, context, width, height) => {
    if (asked !== span) fetch(clip, span, Math.round(width));
    asked = span;
    if (!shown) return;
    const [left, right] = [shown.start, shown.end].map((time) => xOf(time, span, width));
    context.drawImage(shown.image, left, 0, right - left, height);
  };
}
