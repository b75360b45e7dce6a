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

const ZOOM_PER_KEY = 1.5;

/** A command that makes this change, and then draws the picture again. */
const restyle = (change) => () => {
  change();
  stage.redraw();
};
const toggle = (name) =>
  restyle(() => {
    stage[name] = !stage[name];
    $(name).ariaPressed = stage[name];
  });

function stepRecording(step) {
  const { recordings } = state;
  const place = recordings.indexOf(recordingAt(openIndex())) + step;
  open(recordings[clamp(place, 0, recordings.length - 1)].index);
}

const viewCommands = [
  { id: "zoom-in", key: "+", label: "Zoom in", run: restyle(() => stage.view.zoomBy(ZOOM_PER_KEY)) },
  { id: "zoom-out", key: "-", label: "Zoom out", run: restyle(() => stage.view.zoomBy(1 / ZOOM_PER_KEY)) },
  { id: "zoom-fit", key: "0", label: "Show the whole frame", run: restyle(() => stage.view.reset()) },
  { id: "zoom-tract", key: "Z", label: "Zoom to the tract", run: restyle(() => (stage.zoomToTract = true)) },
  { gesture: "wheel, drag", label: "Zoom and pan" },
  { id: "overlay", key: "H", label: "Hide or show the contours", run: toggle("overlay") },
  { id: "smooth", key: "M", label: "Smooth or square pixels", run: toggle("smooth") },
  ...contrastCommands(stage.redraw),
];
const corpusCommands = [
  { key: "PageDown", label: "Next recording", run: () => stepRecording(1), always: true },
  { key: "PageUp", label: "Previous recording", run: () => stepRecording(-1), always: true },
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
  (command) => !state.draft && !state.isHandedOver && (state.clip || command.always),
);

await listRecordings();
const [index, frame] = location.hash.slice(1).split(":").map((text) => parseInt(text));
open((recordingAt(index) ?? state.recordings.find(({ failed }) => !failed)).index, frame || 0);
