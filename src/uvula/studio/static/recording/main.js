// Puts the recording page together.

import { call } from "../shared/api.js";
import { install } from "../shared/commands.js";
import { contrastCommands } from "../shared/contrast.js";
import { $, clamp, element } from "../shared/page.js";
import { adaptingCommands } from "./adapting.js";
import { editingCommands } from "./editing.js";
import { exportCommands } from "./exporting.js";
import { open, openIndex } from "./opening.js";
import { playerCommands } from "./player.js";
import { rank, reviewCommands } from "./review.js";
import { stage } from "./stage.js";
import { on, state } from "./state.js";
import { timelineCommands } from "./timeline.js";

const restyle = (change) => () => (change(), stage.redraw());
const toggle = (name) => restyle(() => ($(name).ariaPressed = stage[name] = !stage[name]));
const openNearest = (index, frame) => open(clamp(index, 0, state.recordings.length - 1), frame);
const turn = (step) => ({ run: () => openNearest(openIndex() + step), always: true });

const viewCommands = [
  { id: "zoom-in", key: "+", label: "Zoom in", run: restyle(() => stage.view.zoomBy(1.5)) },
  { id: "zoom-out", key: "-", label: "Zoom out", run: restyle(() => stage.view.zoomBy(1 / 1.5)) },
  { id: "zoom-fit", key: "0", label: "Show the whole frame", run: restyle(() => stage.view.reset()) },
  { id: "zoom-tract", key: "Z", label: "Zoom to the tract", run: restyle(() => (stage.seekTract = true)) },
  { gesture: "wheel, drag", label: "Zoom and pan" },
  { id: "overlay", key: "H", label: "Hide or show the contours", run: toggle("overlay") },
  { id: "smooth", key: "M", label: "Smooth or square pixels", run: toggle("smooth") },
  ...contrastCommands(stage.redraw),
];
const corpusCommands = [
  { key: "PageDown", label: "Next recording", ...turn(1) },
  { key: "PageUp", label: "Previous recording", ...turn(-1) },
];

install(
  {
    Play: playerCommands,
    Correct: [...editingCommands, ...adaptingCommands],
    Review: [...reviewCommands, ...corpusCommands],
    Export: exportCommands,
    Picture: viewCommands,
    Timeline: timelineCommands,
  },
  (command) => !state.draft && (state.clip || command.always),
);

const { recordings, isCorpus } = await call("recordings");
Object.assign(state, { recordings, isCorpus });
const option = ({ name, failed }) => element("option", {}, failed ? `${name} (failed)` : name);
$("recording").replaceChildren(...recordings.map(option));
$("recording").onchange = ({ target }) => open(target.selectedIndex);
$("recording").disabled = $("scope").hidden = recordings.length < 2;
$("rerun").hidden = !isCorpus;

// A corpus's queue outlasts the recordings that it leads through. A recording's own follows its tracks.
const spansCorpus = () => recordings.length > 1 && $("scope").value === "corpus";
on("clip", () => state.clip && !spansCorpus() && rank());
const [index, frame] = location.hash.slice(1).split(":").map((text) => parseInt(text));
openNearest(index >= 0 ? index : recordings.findIndex(({ failed }) => !failed), frame || 0);
if (spansCorpus()) rank();
