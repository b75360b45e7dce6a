// The 3D view: a scan or a trace, the fit, and the landmarks.

import { onDrag, onWheel, painter } from "../shared/canvas.js";
import { $ } from "../shared/page.js";
import { Camera } from "./camera.js";
import { uncertaintyColour } from "./colours.js";
import { dragLandmark, placeLandmark, shownPlaces } from "./landmarks.js";
import { drawMark, markAt } from "./marks.js";
import { normalsOf, Raster } from "./raster.js";
import { onChange, state } from "./state.js";
import { boxOf, cross, minus, plus, unit, vertexOf } from "./vectors.js";

// These were chosen by eye.
const SCAN_COLOUR = [214, 205, 194];
const TRACE_COLOUR = [240, 240, 240];
const MODEL_COLOUR = [232, 160, 150];
/** How bright a surface is that the light does not reach. */
const AMBIENT = 0.25;
/** The way to the light, and to the first view of a palate, per step straight towards the viewer. */
const LIGHT = { up: 0.45, right: -0.3 };
const SLANT = { right: 0.45, forwards: -0.55 };
/** A click picks a point of a trace within this. */
const PICK_DISTANCE_PX = 12;
/** A landmark this far behind the surface is drawn faint. */
const HIDDEN_DEPTH_MM = 4;
/** A fit lies in its scan. Drawn this much nearer, it shows wherever it is as close as that. */
const LIFT_MM = 0.6;
/** The view follows the fit once a landmark of it has moved this far. */
const FOLLOW_MM = 5;
const canvas = $("scene");
const buffer = new OffscreenCanvas(1, 1);
const normals = new WeakMap();
const cameras = { raw: null, data: null, model: null };
/** The view turns to match the guide, unless the user has moved it. */
let isMovedByUser = false;
/** The landmarks of the fit that the view was last brought to. */
let aimedAt = null;
let raster = new Raster(1, 1);

const redraw = painter(canvas, draw);
onChange(redraw);

export function camera() {
  const { data, explored, fit, model } = state;
  if (explored) return (cameras.model ??= facingPalate(model.mean));
  if (fit) follow(fit, data);
  return cameras.data ?? (cameras.raw ??= data.vertices && facingData(data));
}

/** Small changes of the fit leave the view still, so that landmarks can be placed in it. */
function follow(fit, data) {
  const places = Object.values(state.model.landmarks).map((vertex) => vertexOf(fit.vertices, vertex));
  if (aimedAt && places.every((place, k) => Math.hypot(...minus(place, aimedAt[k])) < FOLLOW_MM)) return;
  if (isMovedByUser && data.faces) return; // The user is looking at the scan, which has not moved.
  aimedAt = places;
  const facing = facingPalate(fit.vertices, data.faces && data.vertices);
  const held = isMovedByUser && (cameras.data ?? cameras.raw);
  if (held) held.centre = facing.centre;
  else cameras.data = facing;
}

export function resetScene() {
  aimedAt = null;
  Object.assign(cameras, { raw: null, data: null, model: null });
  isMovedByUser = false;
  redraw();
}

export function turnScene(step) {
  camera()?.turn(step);
  redraw();
}

export function zoomScene(factor) {
  camera()?.zoomBy(factor);
  redraw();
}

onWheel(canvas, zoomScene);
onDrag(canvas, (start, { button, shiftKey }) => {
  if (!state.data || !camera()) return;
  isMovedByUser ||= !state.explored;
  const edits = button === 0 && !shiftKey && !state.explored;
  const canPlace = edits && state.data.vertices;
  const held = edits && markAt(start, (point) => camera().toScreen(point));
  if (held) {
    // A landmark keeps to a scan. A trace or a volume has no surface, so there it keeps its depth.
    const depth = camera().toScreen(shownPlaces()[held])[2];
    return dragLandmark(held, (at) => (state.data.faces && pick(at)) || camera().toWorld([...at, depth]));
  }
  let last = start;
  return {
    move(at) {
      if (button !== 0 || shiftKey) camera().pan(minus(at, last));
      else camera().turn(minus(at, last));
      last = at;
      redraw();
    },
    end(moved) {
      if (canPlace && !moved) placeLandmark(pick(start));
    },
  };
});

/** The place on the data that is under the pointer, or null. */
function pick(at) {
  const [x, y] = at.map(Math.floor);
  const { vertices, faces } = state.data;
  const places = camera().project(vertices);
  if (faces) {
    // Only the one pixel under the pointer is drawn.
    const probe = new Raster(1, 1);
    probe.clear();
    const corner = [x, y, 0];
    probe.triangles(places.map((v, k) => v - corner[k % 3]), places, faces);
    return probe.depth[0] > -Infinity ? camera().toWorld([x + 0.5, y + 0.5, probe.depth[0]]) : null;
  }
  let [best, least] = [null, PICK_DISTANCE_PX];
  for (let k = 0; k < places.length / 3; k++) {
    const gap = Math.hypot(places[3 * k] - x, places[3 * k + 1] - y);
    if (gap < least) [best, least] = [vertexOf(vertices, k), gap];
  }
  return best;
}

function draw(context, ...size) {
  const { data, explored, fit, model } = state;
  const view = data && camera();
  $("scene-empty").hidden = !data || Boolean(view);
  if (!view) return;
  view.size = size;
  const [width, height] = size.map(Math.ceil);
  if (raster.width !== width || raster.height !== height) {
    raster = new Raster(width, height);
    Object.assign(buffer, { width, height });
  }
  raster.clear();
  if (explored) surface(explored, model.faces, () => MODEL_COLOUR);
  else {
    if (data.faces) surface(data.vertices, data.faces, () => SCAN_COLOUR);
    else if (data.vertices) raster.points(view.project(data.vertices, 3 * LIFT_MM), TRACE_COLOUR);
    if (fit && state.showFit) surface(fit.vertices, fit.faces, (k) => uncertaintyColour(fit.sd[k]), LIFT_MM);
  }
  buffer.getContext("2d").putImageData(raster.image, 0, 0);
  context.drawImage(buffer, 0, 0);
  for (const [name, point] of Object.entries(explored ? {} : shownPlaces())) {
    const [x, y, depth] = view.toScreen(point);
    drawMark(context, name, [x, y], raster.depth[Math.floor(y) * width + Math.floor(x)] > depth + HIDDEN_DEPTH_MM);
  }
}

/** Lit from over the viewer's shoulder, on both sides. */
function surface(vertices, faces, colourOf, nearer) {
  if (!normals.has(vertices)) normals.set(vertices, normalsOf(vertices, faces));
  const own = normals.get(vertices);
  const [right, up, towards] = camera().axes;
  const light = unit(plus(plus(towards, up, LIGHT.up), right, LIGHT.right));
  const colours = new Float32Array(vertices.length);
  for (let k = 0; k < vertices.length / 3; k++) {
    const facing = own[3 * k] * light[0] + own[3 * k + 1] * light[1] + own[3 * k + 2] * light[2];
    const shade = AMBIENT + (1 - AMBIENT) * Math.abs(facing);
    const colour = colourOf(k);
    for (let part = 0; part < 3; part++) colours[3 * k + part] = shade * colour[part];
  }
  raster.triangles(camera().project(vertices, nearer), colours, faces);
}

/** From below, with the front teeth at the top. Without a `scan` round it, also a little from the side. */
function facingPalate(vertices, scan) {
  const at = (name) => vertexOf(vertices, state.model.landmarks[name]);
  if (!("BackLeft" in state.model.landmarks)) return new Camera(scan ?? vertices, [0, 0, -1], [0, 1, 0]);
  const right = unit(minus(at("BackRight"), at("BackLeft")));
  const down = unit(cross(minus(at("FrontTeethCenter"), at("BackLeft")), right));
  const forwards = cross(right, down);
  if (scan) return new Camera(scan, down, forwards);
  return new Camera(vertices, plus(plus(down, right, SLANT.right), forwards, SLANT.forwards), forwards);
}

/** A scan is an open shell whose normals point into the mouth. A trace is seen on its broad side. */
function facingData({ vertices, faces }) {
  const { size } = boxOf(vertices);
  let towards = size.map((side) => (side === Math.min(...size) ? -1 : 0));
  if (faces) {
    towards = [0, 0, 1e-6]; // Not quite zero, since the normals of a closed scan cancel out.
    normalsOf(vertices, faces).forEach((part, k) => (towards[k % 3] += part));
  }
  const looksAlongY = Math.abs(unit(towards)[1]) > 0.8; // Then y cannot be up.
  return new Camera(vertices, towards, looksAlongY ? [0, 0, 1] : [0, 1, 0]);
}
