// Correcting the frame on screen, by pointer and by key.

import { onDrag, place } from "../shared/canvas.js";
import { $, clamp } from "../shared/page.js";
import { closest, dragged, pointNear, pull, redrawn } from "./curves.js";
import { stop } from "./player.js";
import { stage } from "./stage.js";
import { goTo, on, state } from "./state.js";

/** How near a contour the pointer takes hold of it, in screen pixels. */
const GRIP = 14;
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
  const grip = shape && gripAt(shape, point);
  if (shape && (state.tool === "redraw" || event.shiftKey)) return edit(shape, drawing(shape, point));
  if (grip) return edit(shape, dragging(shape, (stage.hover = grip)));
  return { move: (to) => (stage.view.bring(point, to), stage.redraw()) };
});

canvas.addEventListener("pointermove", (event) => {
  if (!state.clip) return;
  const point = stage.view.toPicture(place(event, canvas));
  if (!state.draft) {
    const shape = visibleShape();
    const redraws = state.tool === "redraw" || event.shiftKey;
    hover(shape && !redraws ? gripAt(shape, point) : null);
    canvas.style.cursor = redraws ? "crosshair" : stage.hover ? "pointer" : "grab";
  }
  const part = stage.hover && state.clip.articulators[stage.hover.contour.start + stage.hover.held];
  const [x, y] = point.map((v) => v.toFixed(1));
  $("pointer").textContent = `${part ? `${part.replaceAll("_", " ")} · ` : ""}x ${x}  y ${y}`;
});
canvas.addEventListener("pointerleave", () => (hover(null), ($("pointer").textContent = "")));
on("clip frame", () => state.draft || hover(null));

function hover(grip) {
  if (grip || stage.hover) stage.redraw();
  stage.hover = grip;
}

function nearestContour(shape, points) {
  const found = state.clip.contours.map((contour) => {
    const places = points.map((point) => closest(curveOf(shape, contour), point));
    return { contour, position: places[0].position, gap: places.reduce((sum, { gap }) => sum + gap, 0) };
  });
  return found.reduce((a, b) => (b.gap < a.gap ? b : a));
}

function gripAt(shape, point) {
  const { contour, position, gap } = nearestContour(shape, [point]);
  if (gap * stage.view.scale > GRIP) return null;
  const curve = curveOf(shape, contour);
  const held = pointNear(curve, position);
  return { contour, held, shares: pull(curve, held, reach()) };
}

/** A gesture that shows `draftAt(point)` as it goes, and saves the last one. */
function edit(shape, draftAt) {
  const { clip, frame } = state;
  stop();
  state.draft = { shape };
  return {
    move: (at) => ((state.draft = draftAt(stage.view.toPicture(at))), stage.redraw()),
    end() {
      const edited = state.draft.shape;
      state.draft = null;
      if (`${edited}` !== `${shape}`) clip.corrections.set(frame, edited);
      stage.redraw();
    },
  };
}

function dragging(shape, { contour, held }) {
  const curve = curveOf(shape, contour);
  return (point) => ({ shape: withCurve(shape, contour, dragged(curve, held, point, reach())) });
}

/** A stroke belongs to the contour that its two ends lie nearest to. */
function drawing(shape, start) {
  const stroke = [start];
  return (point) => {
    stroke.push(point);
    const { contour } = nearestContour(shape, [start, point]);
    return { stroke, shape: withCurve(shape, contour, redrawn(curveOf(shape, contour), stroke)) };
  };
}

function correct(valueFor) {
  return () => {
    stop();
    const { clip, frame } = state;
    const value = isShown() ? valueFor(clip.flagOf(frame)) : undefined;
    if (value !== undefined) clip.corrections.set(frame, value);
  };
}

function travel(direction) {
  return () => {
    const edit = state.clip.corrections.history[direction]();
    if (edit) goTo(edit.frame);
  };
}

function choose(tool) {
  state.tool = tool;
  for (const id of ["drag", "redraw"]) $(id).ariaPressed = id === tool;
}

export const accept = correct((flag) =>
  flag === "corrected" ? undefined : (state.clip.shapeOf(state.frame) ?? undefined),
);
const reject = correct((flag) => (flag === "unusable" ? null : "unusable"));
const revert = correct((flag) => (["corrected", "unusable"].includes(flag) ? null : undefined));

export const editingCommands = [
  { id: "drag", key: "D", label: "Drag a contour", run: () => choose("drag") },
  { id: "redraw", key: "F", label: "Redraw a stretch freehand", run: () => choose("redraw") },
  { gesture: "⇧ drag", label: "Redraw, with either tool" },
  { key: "[", label: "Drag less of the contour", run: () => $("reach").stepDown(2) },
  { key: "]", label: "Drag more of the contour", run: () => $("reach").stepUp(2) },
  { id: "accept", key: "A", label: "Accept the frame as right", run: accept },
  { id: "reject", key: "X", label: "Mark it unusable, or usable again", run: reject },
  { id: "revert", key: "R", label: "Revert to the prediction", run: revert },
  { id: "undo", key: "Control+Z", label: "Undo", run: travel("undo") },
  { id: "redo", key: "Control+Shift+Z", label: "Redo", run: travel("redo") },
];
