// Puts the palate page together.

import { install } from "../shared/commands.js";
import { contrastCommands } from "../shared/contrast.js";
import { $, cover } from "../shared/page.js";
import { callWithRetry } from "../shared/retry.js";
import { followLandmarks, refreshFit, saveMesh } from "./fitting.js";
import { showGuide, titleOf } from "./guide.js";
import { choose, exchangeSides, history, loadLandmarks, names, remove, toggleGuesses } from "./landmarks.js";
import { setModes, showModes, toggleExploring } from "./modes.js";
import { resetScene, turnScene, zoomScene } from "./scene.js";
import { openOnFit, showSlices, stepSlice, zoomSlices } from "./slices.js";
import { change, state } from "./state.js";

const EDITS = ["remove", "guesses", "exchange", "undo", "redo", "save"];
const ZOOM_PER_KEY = 1.4;
/** An arrow key turns the 3D view as a drag of this length does. */
const TURN_PER_KEY_PX = 20;

const zoom = (factor) => () => {
  if (state.data.voxels && !state.explored) zoomSlices(factor);
  else zoomScene(factor);
};

function showEverything() {
  zoomSlices(0); // As far out as they go.
  resetScene();
}

function toggleFit() {
  change({ showFit: !state.showFit });
  $("overlay").ariaPressed = state.showFit;
}

const commands = () => ({
  Landmarks: [
    ...names().slice(0, 9).map((name, k) => ({ key: `${k + 1}`, label: titleOf(name), run: () => choose(name) })),
    { gesture: "click", label: "Place the chosen landmark" },
    { gesture: "drag", label: "Move a landmark" },
    { id: "remove", key: "X", label: "Remove the chosen or the last one", run: remove },
    { id: "guesses", key: "F", label: "Show the fit's guesses for the missing ones", run: toggleGuesses },
    { id: "exchange", key: "E", label: "Exchange Left and Right", run: exchangeSides },
    { id: "undo", key: "Control+Z", label: "Undo", run: () => history.undo() },
    { id: "redo", key: "Control+Shift+Z", label: "Redo", run: () => history.redo() },
  ],
  Slices: [
    { key: "ArrowUp", label: "Next slice, under the pointer", run: () => stepSlice(1) },
    { key: "ArrowDown", label: "Previous slice", run: () => stepSlice(-1) },
    { gesture: "wheel", label: "Go through the slices" },
    { gesture: "drag", label: "Move the other two slices" },
    { gesture: "Ctrl wheel", label: "Zoom one slice" },
    { gesture: "⇧ drag", label: "Pan" },
    ...contrastCommands(() => change()),
  ],
  View: [
    { id: "zoom-in", key: "+", label: "Zoom in", run: zoom(ZOOM_PER_KEY) },
    { id: "zoom-out", key: "-", label: "Zoom out", run: zoom(1 / ZOOM_PER_KEY) },
    { id: "zoom-fit", key: "0", label: "Show everything", run: showEverything },
    { key: "ArrowLeft", label: "Turn the 3D view left", run: () => turnScene([-TURN_PER_KEY_PX, 0]) },
    { key: "ArrowRight", label: "Turn it right", run: () => turnScene([TURN_PER_KEY_PX, 0]) },
    { id: "overlay", key: "H", label: "Hide or show the fit", run: toggleFit },
  ],
  "Fit and model": [
    { id: "save", key: "Control+S", label: "Save the mesh", run: saveMesh },
    { id: "explore", key: "M", label: "Explore the model, or go back", run: toggleExploring },
    { id: "average", key: "A", label: "The average palate", run: () => setModes([]) },
    { id: "like-fit", key: "T", label: "The modes of this fit", run: () => setModes(state.fit?.coefficients ?? []) },
  ],
});

cover({ title: "Opening" });
try {
  const { name, landmarksName, meshName, data, model } = await callWithRetry("metadata");
  Object.assign(state, { data, model });
  document.title = `${name} · uvula`;
  document.body.classList.toggle("volume", Boolean(data.voxels));
  document.body.classList.toggle("flat", Boolean(data.flat));
  $("name").textContent = name;
  $("saved").title = meshName;
  $("landmarks-name").textContent = landmarksName;
  if (data.voxels) showSlices();
  showModes();
  await showGuide();
  await loadLandmarks();
  change({ cursor: state.positions.SlopeEndedCenter ?? state.cursor });
  if (data.voxels) openOnFit();
  // While the model is explored, the data is out of sight, so nothing may change or save it.
  install(commands(), ({ id }) => !state.explored || !EDITS.includes(id));
  addEventListener("focus", refreshFit); // Another tab may have saved a mesh meanwhile.
  followLandmarks();
  cover(null);
} catch (error) {
  cover({ title: "This file cannot be opened", text: error.message, failed: true });
}
