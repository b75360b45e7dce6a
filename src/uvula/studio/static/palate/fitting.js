// The fit, which follows the landmarks; its panel; and whether the mesh on disk is that fit.

import { call, Conflict, latestOnly } from "../shared/api.js";
import { allSaved, showSaveState, whenSaved } from "../shared/outbox.js";
import { $, count, element, note, toast } from "../shared/page.js";
import { callWithRetry } from "../shared/retry.js";
import { loadLandmarks, stamps } from "./landmarks.js";
import { change, onChange, state } from "./state.js";

/** So many landmarks fix how the palate lies, and so which way it faces. */
const LANDMARKS_FOR_POSE = 3;
const SIZES = { height_mm: "Height", width_mm: "Width", length_mm: "Length" };
const FIGURES = {
  residual_mm: "Distance to the data",
  median_sd_mm: "Typical uncertainty",
  largest_sd_mm: "Largest uncertainty",
};
const ON_DISK = {
  same: ["good", "Saved"],
  other: ["warn", "The mesh on disk is out of date"],
  none: ["warn", "The mesh is not saved yet"],
};
/** The request that the shown fit or refusal answers. */
let answered = null;

const request = () => ({ positions: state.positions, facing: state.facing, alone: state.alone });
const isCurrent = () => answered === JSON.stringify(request());

export function followLandmarks() {
  $("facing").onchange = () => change({ facing: $("facing").value });
  $("alone").onchange = () => change({ alone: $("alone").checked });
  onChange(follow);
  follow();
}

function follow() {
  const { data, explored, fit, positions } = state;
  if (!isCurrent()) refit();
  $("fit").ariaBusy = !isCurrent();
  $("save").disabled = !fit || Boolean(explored);
  $("facing-row").hidden = !data.isTrace || Object.keys(positions).length >= LANDMARKS_FOR_POSE;
  $("alone-row").hidden = Boolean(data.flat);
  $("facing").disabled = $("alone").disabled = Boolean(explored);
  if (!allSaved()) return; // Until the landmarks are on disk, the header speaks of those.
  if (!isCurrent()) showSaveState("busy", "Fitting…");
  else if (fit) showSaveState(...ON_DISK[fit.onDisk]);
  else showSaveState("bad", "The fit is refused");
}

const refit = latestOnly(async () => {
  if (isCurrent()) return;
  const asked = request();
  const reply = await callWithRetry("fit", asked).catch((error) => ({ refusal: error.message }));
  answered = JSON.stringify(asked);
  $("fit").replaceChildren(...(reply.refusal ? [refusal(reply.refusal)] : report(reply, asked)));
  change({ fit: reply.refusal ? null : reply });
});

const refusal = (text) => element("p", { className: "problem", role: "alert" }, element("b", {}, "No fit. "), text);

function report({ sizes, summary, warnings }, { positions, alone }) {
  const line = (label, value) => element("p", { className: "figure" }, label, element("b", {}, value));
  const size = (found) => (found ? `${found[0].toFixed(1)} ± ${found[1].toFixed(1)} mm` : "not measured");
  const placed = Object.keys(positions).length;
  const source = alone ? `${count(placed, "landmark")} alone` : `the data and ${count(placed, "landmark")}`;
  return [
    ...Object.entries(SIZES).map(([name, label]) => line(`${label} ± SD`, size(sizes[name]))),
    ...Object.entries(FIGURES).map(([name, label]) => line(label, `${summary[name].toFixed(2)} mm`)),
    note(placed ? `Fitted to ${source}.` : "Fitted without landmarks."),
    ...warnings.map((text) => note(text, "doubt")),
  ];
}

export async function saveMesh() {
  if (!state.fit && isCurrent()) return toast("There is no fit to save.", "bad");
  await whenSaved();
  try {
    const seen = { seen: stamps.landmarks, seen_mesh: stamps.mesh };
    const { name, meshStamp } = await call("save", { ...request(), ...seen });
    stamps.mesh = meshStamp;
    toast(`Saved ${name}`);
  } catch (error) {
    if (error instanceof Conflict) await loadLandmarks();
    throw error;
  } finally {
    refreshFit();
  }
}

/** The server remembers the fit, so this only learns whether the mesh on disk has changed. */
export function refreshFit() {
  answered = null;
  change();
}
