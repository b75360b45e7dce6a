// Everything the user can do has a key, may have buttons, and is listed under "Keys".

import { $, element } from "./page.js";

const SHOWN = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", " ": "Space" };
const CONTROL = navigator.platform.startsWith("Mac") ? "⌘" : "Ctrl";

/**
 * `groups` maps a heading to commands {id, key, label, run}, or to gestures {gesture, label}.
 * A button with `data-command` runs the command of that id, and shows its key.
 * A command with `always` also works while no recording is open.
 */
export function install(groups, allowed = () => true) {
  const list = () => $("keys").togglePopover();
  const help = { id: "help", key: "?", label: "List the keys", run: list, always: true };
  const commands = [...Object.values(groups).flat(), help].filter(({ run }) => run);
  const perform = async (command) => {
    if (allowed(command)) await command.run();
  };

  for (const button of document.querySelectorAll("[data-command]")) {
    const command = commands.find(({ id }) => id === button.dataset.command);
    button.title = `${command.label} (${keyName(command.key)})`;
    button.onclick = () => perform(command);
    if (!button.classList.contains("icon")) button.append(element("kbd", {}, keyName(command.key)));
  }
  $("keys").replaceChildren(...Object.entries(groups).map(listing));

  addEventListener("keydown", (event) => {
    if (event.target.matches("input[type=text], input[type=number]")) {
      if (["Enter", "Escape"].includes(event.key)) event.target.blur();
      return;
    }
    const command = commands.find(({ key }) => key === chord(event));
    if (!command) return;
    event.preventDefault();
    perform(command);
  });
  // A control that kept the focus would take the space bar and the arrows for itself.
  addEventListener("click", ({ target, detail: clicks }) => {
    if (clicks > 0) target.closest("button")?.blur(); // A key press that acts as a click has none.
  });
  addEventListener("change", ({ target }) => {
    if (target.matches("select, [type=range]")) target.blur();
  });
}

/** A key press as commands name it, such as "Control+Shift+Z". */
function chord({ key, ctrlKey, metaKey, shiftKey, altKey }) {
  // Shift and AltGr are part of a symbol such as "?" or "[", which differs between keyboards.
  const isSymbol = key.length === 1 && key.toLowerCase() === key.toUpperCase();
  const control = (ctrlKey && !altKey) || metaKey ? "Control+" : "";
  const others = isSymbol ? "" : (altKey ? "Alt+" : "") + (shiftKey ? "Shift+" : "");
  return control + others + (key.length === 1 ? key.toUpperCase() : key);
}

function keyName(key) {
  const parts = key.split(/\+(?=.)/).map((part) => SHOWN[part] ?? part);
  return parts.join(" ").replace("Control", CONTROL).replace("Shift", "⇧");
}

function listing([heading, commands]) {
  const rows = commands.map(({ key, gesture, label }) =>
    element("p", {}, label, element("kbd", {}, gesture ?? keyName(key))),
  );
  return element("section", {}, element("h2", {}, heading), ...rows);
}
