// Correcting the frame on screen, by pointer and by key.

import { onDrag, place } from "../shared/canvas.js";
import { $, clamp, toast } from "../shared/page.js";
import { arcLengths, closest, distance, dragged, pointNear, dragWeights, redrawn } from "./curves.js";
import { stop } from "./player.js";
import { stage } from "./stage.js";
import { goTo, on, state } from "./state.js";

// These were chosen by hand, for how editing feels.
/** How near a contour the pointer takes hold of it, in screen pixels. */
const GRAB_DISTANCE_PX = 14;
/** A pointer that moves less than this, in screen pixels, has clicked and not drawn. */
const MIN_STROKE_PX = 5;
/** How near its contour a stroke must start and end, as a share of the image: about 8 mm. */
const STROKE_REACH = 0.04;
/** A stroke may replace a stretch this many times its length. Beyond that, it has jumped a fold. */
const MAX_REPLACED_PER_STROKE = 3;
/** An articulator counts as drawn if it moved by this share of the edit's largest move. */
const DRAWN_SHARE = 0.1;
const canvas = $("stage");

/** Only a frame that the user can see may be corrected. */
const isShown = () => state.clip && stage.shown === state.frame;
const visibleShape = () => (isShown() && stage.overlay ? state.clip.shapeOf(state.frame) : null);
const reach = () => ($("reach").valueAsNumber / 100) * Math.min(...state.clip.size);
const curveOf = (shape, { start, stop }) => shape.slice(start, stop);
const inImage = (point) => point.map((v, k) => clamp(v, -0.5, state.clip.size[k] - 0.5));
const withCurve = (shape, { start, stop }, curve) =>
  shape.toSpliced(start, stop - start, ...curve.map(inImage));

onDrag(canvas, (at, event) => {
  const shape = event.button === 0 && !event.altKey && visibleShape();
  const point = stage.view.toPicture(at);
  const grab = shape && grabAt(shape, point);
  if (shape && (state.tool === "redraw" || event.shiftKey)) return edit(shape, at, drawing(shape, point));
  if (grab) {
    stage.hover = grab;
    return edit(shape, at, dragging(shape, point, grab));
  }
  return {
    move(to) {
      stage.view.bring(point, to);
      stage.redraw();
    },
  };
});

canvas.addEventListener("pointermove", (event) => {
  if (!state.clip) return;
  const point = stage.view.toPicture(place(event, canvas));
  if (!state.draft) {
    const shape = visibleShape();
    const redraws = state.tool === "redraw" || event.shiftKey;
    hover(shape && !redraws ? grabAt(shape, point) : null);
    if (redraws) canvas.style.cursor = "crosshair";
    else canvas.style.cursor = stage.hover ? "pointer" : "grab";
  }
  const part = stage.hover && state.clip.articulators[stage.hover.contour.start + stage.hover.held];
  const [x, y] = point.map((v) => v.toFixed(1));
  $("pointer").textContent = `${part ? `${part.replaceAll("_", " ")} · ` : ""}x ${x}  y ${y}`;
});
canvas.addEventListener("pointerleave", () => {
  hover(null);
  $("pointer").textContent = "";
});
on("clip frame", () => {
  if (!state.draft) hover(null);
});

function hover(grab) {
  if (grab || stage.hover) stage.redraw();
  stage.hover = grab;
}

function nearestContour(shape, points) {
  const found = state.clip.contours.map((contour) => {
    const places = points.map((point) => closest(curveOf(shape, contour), point));
    return { contour, position: places[0].position, gap: places.reduce((sum, { gap }) => sum + gap, 0) };
  });
  return found.reduce((a, b) => (b.gap < a.gap ? b : a));
}

/** What a drag from this point would move: {contour, held, shares}, or null. */
function grabAt(shape, point) {
  const { contour, position, gap } = nearestContour(shape, [point]);
  if (gap * stage.view.scale > GRAB_DISTANCE_PX) return null;
  const curve = curveOf(shape, contour);
  const held = pointNear(curve, position);
  return { contour, held, shares: dragWeights(curve, held, reach()) };
}

/** A gesture from the screen point `from` that shows `draftAt(point)` as it goes, and saves the last. */
function edit(shape, from, draftAt) {
  const { clip, frame } = state;
  let started = false;
  stop();
  state.draft = { shape };
  return {
    move(at) {
      started ||= distance(at, from) >= MIN_STROKE_PX;
      if (started) state.draft = draftAt(stage.view.toPicture(at));
      stage.redraw();
    },
    end() {
      const { shape: edited, problem } = state.draft;
      state.draft = null;
      if (problem) toast(problem, "warn");
      else if (JSON.stringify(edited) !== JSON.stringify(shape)) clip.corrections.set(frame, { drawn: drawnAfter(clip, frame, shape, edited) });
      stage.redraw();
    },
  };
}

/** Only the articulators that an edit moved join the frame's drawing. The rest stay predictions. */
function drawnAfter(clip, frame, shape, edited) {
  const moves = edited.map((point, k) => distance(point, shape[k]) || 0); // 0 for NaN.
  const minMove = DRAWN_SHARE * Math.max(...moves);
  const moved = new Set(clip.articulators.filter((_, k) => moves[k] > minMove));
  const before = clip.corrections.get(frame)?.drawn;
  return edited.map((point, k) => (moved.has(clip.articulators[k]) || before?.[k] ? point : null));
}

function dragging(shape, from, { contour, held }) {
  const curve = curveOf(shape, contour);
  return (to) => {
    const shift = to.map((v, k) => v - from[k]);
    return { shape: withCurve(shape, contour, dragged(curve, held, shift, reach())) };
  };
}

/** A stroke belongs to the contour that its two ends lie on. */
function drawing(shape, start) {
  const stroke = [start];
  return (point) => {
    stroke.push(point);
    const { contour } = nearestContour(shape, [start, point]);
    const curve = curveOf(shape, contour);
    const [from, to] = [start, point].map((end) => closest(curve, end));
    const isOn = Math.max(from.gap, to.gap) <= STROKE_REACH * Math.min(...state.clip.size);
    const isAlong = Math.abs(to.position - from.position) <= MAX_REPLACED_PER_STROKE * arcLengths(stroke).at(-1);
    if (isOn && isAlong) return { stroke, shape: withCurve(shape, contour, redrawn(curve, stroke)) };
    return { stroke, shape, problem: "Nothing was changed. Start the stroke on a contour, draw along it, and end on it." };
  };
}

/** `valueFor` gets the frame's correction, and returns the new one; undefined leaves it. */
function correct(valueFor) {
  return () => {
    stop();
    const { clip, frame } = state;
    const value = isShown() ? valueFor(clip.corrections.get(frame)) : undefined;
    if (value !== undefined) clip.corrections.set(frame, value);
  };
}

function undoOrRedo(direction) {
  return () => {
    const edit = state.clip.corrections.history[direction]();
    if (edit) goTo(edit.frame);
  };
}

function choose(tool) {
  state.tool = tool;
  for (const id of ["drag", "redraw"]) $(id).ariaPressed = id === tool;
}

export const accept = correct((old) => {
  const drawn = state.clip.shapeOf(state.frame);
  return drawn && !old?.drawn?.every(Boolean) ? { drawn } : undefined;
});
// An unusable frame keeps its drawing, which comes back with the frame.
const toggleUnusable = correct((old) => {
  if (!old?.unusable) return { drawn: old?.drawn ?? null, unusable: true };
  return old.drawn ? { drawn: old.drawn } : null;
});
const revert = correct((old) => (old ? null : undefined));

export const editingCommands = [
  { id: "drag", key: "D", label: "Drag a contour", run: () => choose("drag") },
  { id: "redraw", key: "F", label: "Redraw a stretch freehand", run: () => choose("redraw") },
  { gesture: "⇧ drag", label: "Redraw, with either tool" },
  { key: "[", label: "Drag less of the contour", run: () => $("reach").stepDown(2) },
  { key: "]", label: "Drag more of the contour", run: () => $("reach").stepUp(2) },
  { id: "accept", key: "A", label: "Accept the whole frame as right", run: accept },
  { id: "reject", key: "X", label: "Mark it unusable, or usable again", run: toggleUnusable },
  { id: "revert", key: "R", label: "Revert to the prediction", run: revert },
  { id: "undo", key: "Control+Z", label: "Undo", run: undoOrRedo("undo") },
  { id: "redo", key: "Control+Shift+Z", label: "Redo", run: undoOrRedo("redo") },
];
