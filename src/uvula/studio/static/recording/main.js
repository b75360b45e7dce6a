// Puts the recording page together.

import { install } from "../shared/commands.js";
import { contrastCommands } from "../shared/contrast.js";
import { $, clamp } from "../shared/page.js";
import { adaptingCommands } from "./adapting.js";
import { editingCommands } from "./editing.js";
import { exportCommands } from "./exporting.js";
import { listRecordings, open, openIndex } from "./opening.js";
import { playerCommands } from "./player.js";
import { reviewCommands } from "./review.js";
import { stage } from "./stage.js";
import { recordingAt, state } from "./state.js";
import { timelineCommands } from "./timeline.js";

const restyle = (change) => () => (change(), stage.redraw());
const toggle = (name) => restyle(() => ($(name).ariaPressed = stage[name] = !stage[name]));
const turn = (step) => ({
  always: true,
  run() {
    const { recordings } = state;
    const place = recordings.indexOf(recordingAt(openIndex())) + step;
    open(recordings[clamp(place, 0, recordings.length - 1)].index);
  },
});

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
  (command) => !state.draft && !state.retired && (state.clip || command.always),
);

await listRecordings();
const [index, frame] = location.hash.slice(1).split(":").map((text) => parseInt(text));
open((recordingAt(index) ?? state.recordings.find(({ failed }) => !failed)).index, frame || 0);
