// The picture: one frame with its contours.

import { dot, greyImage, onWheel, painter, polyline } from "../shared/canvas.js";
import { greyScale } from "../shared/contrast.js";
import { $ } from "../shared/page.js";
import { Viewport } from "../shared/viewport.js";
import { on, state } from "./state.js";

const FLAG_WORDS = { ok: "Predicted", bad_frame: "Bad frame, filled in" };
/** How much of the picture the tract takes, when the view is on it. */
const TRACT_SHARE = 0.8;
const UNUSABLE_OPACITY = 0.45;
/** A point that would follow a drag by less than this share gets no handle. */
const MIN_HANDLE_SHARE = 0.01;
const canvas = $("stage");
const buffer = new OffscreenCanvas(1, 1);
/** The recording that the view was made for. */
let viewed = null;

export const stage = {
  view: new Viewport([0, 0], [1, 1]),
  /** Asks that the next picture be zoomed to its contours. */
  zoomToTract: false,
  overlay: true,
  smooth: true,
  /** What the pointer would move: {contour, held, shares}. */
  hover: null,
  /** Lags behind `state.frame` while that is on its way, so that contours never run ahead. */
  shown: null,
  redraw: painter(canvas, draw, { alpha: false }),
};

on("clip", () => {
  const { clip } = state;
  stage.shown = null;
  if (!clip || clip.index === viewed) return; // Retracking keeps the view.
  viewed = clip.index;
  // Pixel (0, 0) is centred on the origin.
  stage.view = new Viewport(clip.size.map((side) => (side - 1) / 2), clip.size);
  stage.zoomToTract = true;
});
on("clip frame edit data", stage.redraw);
onWheel(canvas, (factor, at) => {
  stage.view.zoomBy(factor, at);
  stage.redraw();
});

function draw(context, width, height) {
  const { clip, draft } = state;
  const { view } = stage;
  view.resize(width, height);
  if (clip?.frames.get(state.frame)) stage.shown = state.frame;
  const frame = clip?.frames.get(stage.shown ?? NaN);
  $("flag").hidden = !frame;
  canvas.dataset.frame = frame ? stage.shown : "";
  if (!frame) return;

  if (stage.zoomToTract && frame.shape.flat().every(Number.isFinite)) view.enclose(frame.shape, TRACT_SHARE);
  stage.zoomToTract = false;
  const flag = clip.flagOf(stage.shown);
  const image = greyImage(frame.pixels, clip.size, greyScale(clip.headroom), buffer);
  context.imageSmoothingEnabled = stage.smooth;
  context.globalAlpha = flag === "unusable" ? UNUSABLE_OPACITY : 1;
  context.drawImage(image, ...view.toScreen([-0.5, -0.5]), ...clip.size.map((side) => side * view.scale));
  showFlag(flag, clip.quality[stage.shown], drawnParts(clip, stage.shown));

  const shape = draft?.shape ?? clip.shapeOf(stage.shown);
  if (!shape || !stage.overlay) return;
  for (const contour of clip.contours) {
    const own = (points) => points.slice(contour.start, contour.stop).map(view.toScreen);
    if (draft || flag === "corrected") {
      context.setLineDash([2, 5]);
      polyline(context, own(frame.shape), "#fff9", 1.2);
      context.setLineDash([]);
    }
    const points = own(shape);
    polyline(context, points, contour.colour, 2);
    if (stage.hover?.contour === contour) drawHandles(context, points, stage.hover);
  }
  if (draft?.stroke) polyline(context, draft.stroke.map(view.toScreen), "#fff", 1.5);
}

function drawHandles(context, points, { contour, held, shares }) {
  points.forEach((point, k) => {
    if (shares[k] > MIN_HANDLE_SHARE) dot(context, point, 2 + 2 * shares[k], contour.colour);
  });
  dot(context, points[held], 5, "#fff");
}

/** The articulators that the user drew, unless that is none or all. */
function drawnParts(clip, frame) {
  const { drawn, unusable } = clip.corrections.get(frame) ?? {};
  if (!drawn || unusable || drawn.every(Boolean)) return "";
  return ` · ${[...new Set(clip.articulators.filter((_, k) => drawn[k]))].join(", ").replaceAll("_", " ")}`;
}

function showFlag(flag, quality, parts) {
  const rated = (flag === "ok" || flag === "doubtful") && !Number.isNaN(quality);
  $("flag").className = `pill ${flag}`;
  $("flag").textContent = (FLAG_WORDS[flag] ?? flag) + (rated ? ` · quality ${quality.toFixed(2)}` : parts);
}
