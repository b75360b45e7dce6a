// Three slices of a volume, along the axes of its own space, with the fit's outline on each.

import { greyImage, onDrag, onWheel, painter, polyline } from "../shared/canvas.js";
import { greyScale } from "../shared/contrast.js";
import { $, clamp } from "../shared/page.js";
import { Viewport } from "../shared/viewport.js";
import { uncertaintyColour } from "./colours.js";
import { dragLandmark, placeLandmark, shownPlaces } from "./landmarks.js";
import { drawMark, markAt } from "./marks.js";
import { change, onChange, state } from "./state.js";
import { boxOf, minus, transform, vertexOf } from "./vectors.js";

/** The axes of RAS that run to the right and down each view, with their signs, and through it. */
const PLANES = {
  sagittal: { across: [1, -1], down: [2, -1], through: 0 },
  coronal: { across: [0, 1], down: [2, -1], through: 1 },
  axial: { across: [0, 1], down: [1, -1], through: 2 },
};
/** How far from a slice a landmark still counts as on it. */
const ON_SLICE_MM = 1.5;
/** How much of a head the slices show at first. */
const OPENING_SPAN_MM = 90;
/** Screen pixels per sample. A voxel is far larger. */
const PX_PER_SAMPLE = 2;
/** Slices are half a voxel apart, and at most this. */
const MAX_STEP_MM = 1;
/** How many slices the wheel goes through, for each unit of its zoom's logarithm. Chosen by hand. */
const WHEEL_STEPS = 5;

export const slices = [];
/** The {centre, size} of the volume, in millimetres. */
let box = null;
let stepMm = 1;
/** The slice that the pointer was last over. */
let pointed = null;

export function showSlices() {
  const { size, toWorld } = state.data;
  const [is, js, ks] = size.map((n) => [-0.5, n - 0.5]);
  const corners = is.flatMap((i) => js.flatMap((j) => ks.map((k) => [i, j, k])));
  box = boxOf(corners.flatMap((corner) => transform(toWorld, corner)));
  const voxelMm = [0, 1, 2].map((k) => Math.hypot(...toWorld.map((row) => row[k])));
  stepMm = Math.min(Math.min(...voxelMm) / 2, MAX_STEP_MM);
  slices.push(...Object.entries(PLANES).map(([id, plane]) => new Slice($(id), plane)));
  change({ cursor: box.centre });
}

/** Bring the cross to the first fit, and fill the slices with it, unless the user has been quicker. */
export function openOnFit() {
  let start = state.cursor;
  onChange(() => {
    if (!state.fit || !start) return;
    const isUntouched = state.cursor === start && slices.every(({ view }) => view.zoom === 1);
    start = null;
    if (!isUntouched) return;
    state.cursor = vertexOf(state.fit.vertices, state.model.landmarks.SlopeEndedCenter);
    zoomSlices(Math.max(Math.max(...box.size) / OPENING_SPAN_MM, 1));
  });
}

/** Move the slice that the pointer was last over. */
export const stepSlice = (steps) => (pointed ?? slices[0])?.step(steps);

export function zoomSlices(factor) {
  for (const slice of slices) {
    slice.view.zoomBy(factor);
    slice.view.centre = slice.view.zoom > 1 ? slice.flat(state.cursor) : slice.view.home;
  }
  change();
}

class Slice {
  #buffer = new OffscreenCanvas(1, 1);

  constructor(canvas, plane) {
    Object.assign(this, plane, { canvas });
    this.view = new Viewport(this.flat(box.centre), this.flat(box.size).map(Math.abs));
    onChange(painter(canvas, (...surface) => this.#draw(...surface), { alpha: false }));
    canvas.onpointerenter = () => (pointed = this);
    onDrag(canvas, (at, event) => this.#grab(at, event));
    onWheel(canvas, (factor, at, { ctrlKey, metaKey }) => {
      if (!ctrlKey && !metaKey) return this.step(clamp(Math.log(factor) * WHEEL_STEPS, -1, 1));
      this.view.zoomBy(factor, at);
      change();
    });
  }

  flat = (point) => [this.across, this.down].map(([axis, sign]) => sign * point[axis]);
  toScreen = (point) => this.view.toScreen(this.flat(point));
  isOn = (point) => Math.abs(point[this.through] - state.cursor[this.through]) <= ON_SLICE_MM;

  toWorld = (at) => {
    const [flat, point] = [this.view.toPicture(at), [...state.cursor]];
    [this.across, this.down].forEach(([axis, sign], k) => (point[axis] = sign * flat[k]));
    return point;
  };

  step(steps) {
    const [middle, half] = [box.centre[this.through], box.size[this.through] / 2];
    const level = clamp(state.cursor[this.through] + steps * stepMm, middle - half, middle + half);
    change({ cursor: state.cursor.with(this.through, level) });
  }

  #grab(start, { button, shiftKey }) {
    if (button !== 0 || shiftKey) {
      const held = this.view.toPicture(start);
      return {
        move: (at) => {
          this.view.bring(held, at);
          change();
        },
      };
    }
    const held = markAt(start, (point) => (this.isOn(point) ? this.toScreen(point) : null));
    if (held) return dragLandmark(held, this.toWorld);
    return {
      move: (at) => change({ cursor: this.toWorld(at) }),
      end: (moved) => {
        if (!moved) placeLandmark(this.toWorld(start));
      },
    };
  }

  #draw(context, width, height) {
    this.view.resize(width, height);
    const size = [width, height].map((side) => Math.ceil(side / PX_PER_SAMPLE));
    const image = greyImage(this.#sample(size), size, greyScale(state.data.headroom), this.#buffer);
    context.drawImage(image, 0, 0, ...size.map((side) => side * PX_PER_SAMPLE));
    const [x, y] = this.toScreen(state.cursor);
    polyline(context, [[x, 0], [x, height]], "#56b4e955", 1);
    polyline(context, [[0, y], [width, y]], "#56b4e955", 1);
    if (state.fit && state.showFit) this.#outline(context, state.fit);
    for (const [name, point] of Object.entries(shownPlaces())) {
      drawMark(context, name, this.toScreen(point), !this.isOn(point));
    }
    this.canvas.parentElement.querySelector("output").value = `${state.cursor[this.through].toFixed(1)} mm`;
  }

  /** The volume's bytes at the samples of the screen, interpolated along all three axes. */
  #sample([columns, rows]) {
    const { voxels, toVoxels } = state.data;
    const [ni, nj, nk] = state.data.size;
    const voxelAt = (...at) => transform(toVoxels, this.toWorld(at.map((v) => (v + 0.5) * PX_PER_SAMPLE)));
    const origin = voxelAt(0, 0);
    const [right, down] = [voxelAt(1, 0), voxelAt(0, 1)].map((next) => minus(next, origin));
    const alongK = (at, share) => voxels[at] + share * (voxels[at + 1] - voxels[at]);
    const alongJ = (at, j, k) => (1 - j) * alongK(at, k) + j * alongK(at + nk, k);
    const bytes = new Uint8Array(columns * rows);
    for (let y = 0; y < rows; y++) {
      for (let x = 0; x < columns; x++) {
        const i = origin[0] + x * right[0] + y * down[0];
        const j = origin[1] + x * right[1] + y * down[1];
        const k = origin[2] + x * right[2] + y * down[2];
        if (!(i >= 0 && j >= 0 && k >= 0 && i < ni - 1 && j < nj - 1 && k < nk - 1)) continue;
        const at = (Math.floor(i) * nj + Math.floor(j)) * nk + Math.floor(k);
        const [near, far] = [alongJ(at, j % 1, k % 1), alongJ(at + nj * nk, j % 1, k % 1)];
        bytes[y * columns + x] = near + (i % 1) * (far - near) + 0.5;
      }
    }
    return bytes;
  }

  /** A short line wherever a triangle crosses the slice. */
  #outline(context, { vertices, faces, sd }) {
    const above = (vertex) => vertices[3 * vertex + this.through] - state.cursor[this.through];
    const lines = [];
    for (let face = 0; face < faces.length; face += 3) {
      const ends = [];
      for (let corner = 0; corner < 3; corner++) {
        const [a, b] = [faces[face + corner], faces[face + ((corner + 1) % 3)]];
        if ((above(a) > 0) === (above(b) > 0)) continue;
        const share = above(a) / (above(a) - above(b));
        ends.push(vertexOf(vertices, a).map((v, k) => v + share * (vertices[3 * b + k] - v)));
      }
      if (ends.length) lines.push([ends.map(this.toScreen), `rgb(${uncertaintyColour(sd[faces[face]])})`]);
    }
    for (const [ends] of lines) polyline(context, ends, "#000", 4); // So that it shows on bright tissue too.
    for (const [ends, colour] of lines) polyline(context, ends, colour, 2.5);
  }
}
