// The fit, which follows the landmarks; its panel; and how the mesh on disk stands to it.

import { call, Conflict, latestOnly } from "../shared/api.js";
import { allSaved, drained } from "../shared/outbox.js";
import { $, count, element, note, toast } from "../shared/page.js";
import { loadLandmarks, stamps } from "./landmarks.js";
import { callPatiently } from "./patience.js";
import { change, onChange, state } from "./state.js";

const FIXING_POSE = 3;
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
  $("facing-row").hidden = !data.isMidline || Object.keys(positions).length >= FIXING_POSE;
  $("alone-row").hidden = Boolean(data.flat);
  $("facing").disabled = $("alone").disabled = Boolean(explored);
  if (!allSaved()) return; // The outbox has the word until the landmarks are on disk.
  const [kind, text] = !isCurrent() ? ["busy", "Fitting…"] : fit ? ON_DISK[fit.onDisk] : ["bad", "No mesh: the fit is refused"];
  Object.assign($("saved"), { className: `pill ${kind}`, textContent: text });
}

const refit = latestOnly(async () => {
  if (isCurrent()) return;
  const asked = request();
  const reply = await callPatiently("fit", asked).catch((error) => ({ refusal: error.message }));
  answered = JSON.stringify(asked);
  $("fit").replaceChildren(...(reply.refusal ? [refusal(reply.refusal)] : report(reply, asked)));
  change({ fit: reply.refusal ? null : reply });
});

const refusal = (text) => element("p", { className: "problem", role: "alert" }, element("b", {}, "No fit. "), text);

function report({ sizes, summary, doubts }, { positions, alone }) {
  const line = (label, value) => element("p", { className: "figure" }, label, element("b", {}, value));
  const size = (found) => (found ? `${found[0].toFixed(1)} ± ${found[1].toFixed(1)} mm` : "not measured");
  const placed = Object.keys(positions).length;
  const source = alone ? `${count(placed, "landmark")} alone` : `the data and ${count(placed, "landmark")}`;
  return [
    ...Object.entries(SIZES).map(([name, label]) => line(`${label} ± SD`, size(sizes[name]))),
    ...Object.entries(FIGURES).map(([name, label]) => line(label, `${summary[name].toFixed(2)} mm`)),
    note(placed ? `Fitted to ${source}.` : "Fitted without landmarks."),
    ...doubts.map((doubt) => note(doubt, "doubt")),
  ];
}

export async function saveMesh() {
  if (!state.fit && isCurrent()) return toast("There is no fit to save.", "bad");
  await drained();
  try {
    const seen = { seen: stamps.landmarks, seen_mesh: stamps.mesh };
    const { name, meshStamp } = await call("save", { ...request(), ...seen });
    stamps.mesh = meshStamp;
    toast(`Saved ${name}`);
  } catch (error) {
    if (error instanceof Conflict) await loadLandmarks();
    throw error;
  } finally {
    askAgain();
  }
}

/** The server remembers the fit, so this only learns how the mesh on disk stands now. */
export function askAgain() {
  answered = null;
  change();
}
