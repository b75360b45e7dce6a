// Puts the palate page together.

import { call } from "../shared/api.js";
import { install } from "../shared/commands.js";
import { contrastCommands } from "../shared/contrast.js";
import { $, cover } from "../shared/page.js";
import { followLandmarks, saveMesh } from "./fitting.js";
import { showGuide } from "./guide.js";
import { choose, complete, history, loadLandmarks, names, remove } from "./landmarks.js";
import { setModes, showModes, toggleExploring } from "./modes.js";
import { resetScene, turnScene, zoomScene } from "./scene.js";
import { showSlices, stepSlice, zoomSlices } from "./slices.js";
import { change, state } from "./state.js";

const zoom = (factor) => () => (state.data.voxels && !state.explored ? zoomSlices : zoomScene)(factor);
const toggleFit = () => change({ showFit: ($("overlay").ariaPressed = !state.showFit) });

const commands = () => ({
  Landmarks: [
    ...names().slice(0, 9).map((name, k) => ({ key: `${k + 1}`, label: name, run: () => choose(name) })),
    { gesture: "click", label: "Place the chosen landmark" },
    { gesture: "drag", label: "Move a landmark" },
    { id: "remove", key: "X", label: "Remove the chosen or the last one", run: remove },
    { id: "complete", key: "F", label: "Take the missing ones from the fit", run: complete },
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
    { id: "zoom-in", key: "+", label: "Zoom in", run: zoom(1.4) },
    { id: "zoom-out", key: "-", label: "Zoom out", run: zoom(1 / 1.4) },
    { id: "zoom-fit", key: "0", label: "Show everything", run: () => (zoomSlices(0.01), resetScene()) },
    { key: "ArrowLeft", label: "Turn the 3D view left", run: () => turnScene([-20, 0]) },
    { key: "ArrowRight", label: "Turn it right", run: () => turnScene([20, 0]) },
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
  const { name, landmarksName, data, model } = await call("outline");
  Object.assign(state, { data, model });
  document.title = `${name} · uvula`;
  document.body.className = data.voxels ? "volume" : data.flat ? "flat" : "";
  $("name").textContent = name;
  $("landmarks-name").textContent = landmarksName;
  if (data.voxels) showSlices();
  showModes();
  await showGuide();
  await loadLandmarks();
  change({ cursor: state.positions.SlopeEndedCenter ?? state.cursor });
  install(commands());
  followLandmarks();
  cover(null);
} catch (error) {
  cover({ title: "This file cannot be opened", text: error.message, failed: true });
}
