// The fit, which follows the landmarks, and its panel.

import { call, latestOnly } from "../shared/api.js";
import { $, element, note, toast } from "../shared/page.js";
import { change, onChange, state } from "./state.js";

const FEWEST = 3;
const FIGURES = {
  residual_mm: "Distance to the data",
  median_sd_mm: "Typical uncertainty",
  largest_sd_mm: "Largest uncertainty",
};
let fitted = null;

/** A scan or a trace is fitted without landmarks until there are enough. */
const usable = (positions) => (Object.keys(positions).length >= FEWEST ? positions : {});

export function followLandmarks() {
  const follow = () => fitted !== JSON.stringify(usable(state.positions)) && refit();
  onChange(follow);
  follow();
}

const refit = latestOnly(async () => {
  const positions = usable(state.positions);
  if (fitted === JSON.stringify(positions)) return;
  fitted = JSON.stringify(positions);
  if (state.data.voxels && fitted === "{}") {
    return show(null, note("Place three landmarks that are not in one line, and the fit appears."));
  }
  $("fit").ariaBusy = true;
  try {
    const fit = await call("fit", { positions });
    show(fit, ...report(fit, Object.keys(positions).length));
  } catch (error) {
    show(null, note(error.message, "problem"));
  }
});

function show(fit, ...lines) {
  $("fit").ariaBusy = false;
  $("fit").replaceChildren(...lines);
  $("save").disabled = !fit || Boolean(fit.refusal);
  change({ fit });
}

function report({ summary, refusal, doubts }, landmarks) {
  const figure = ([name, label]) =>
    element("p", { className: "figure" }, label, element("b", {}, `${summary[name].toFixed(2)} mm`));
  if (refusal) return [note(`Fitted to the landmarks alone. ${refusal}`, "doubt")];
  return [
    ...Object.entries(FIGURES).filter(([name]) => name in summary).map(figure),
    note(landmarks ? `Fitted to the data and ${landmarks} landmarks.` : "Fitted without landmarks."),
    ...doubts.map((doubt) => note(doubt, "doubt")),
  ];
}

export async function saveMesh() {
  if ($("save").disabled) return;
  const { name } = await call("save", { positions: usable(state.positions) });
  toast(`Saved ${name}`);
}
