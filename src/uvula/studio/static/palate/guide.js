// The list of landmarks, and the picture and words that say where the chosen one goes.

import { $, element } from "../shared/page.js";
import { choose, history, names, shownPlaces } from "./landmarks.js";
import { onChange, state } from "./state.js";

const GUIDES = {
  FrontTeethCenter: ["Front teeth", "On the midline, where the gum meets the back of the upper front teeth."],
  SlopeEndedCenter: ["Slope's end, centre", "On the midline, where the slope from the teeth levels out into the vault."],
  SlopeEndedLeft: ["Slope's end, left", "On the gum line of the speaker's left teeth, level with the slope's end."],
  SlopeEndedRight: ["Slope's end, right", "On the gum line of the speaker's right teeth, level with the slope's end."],
  BackCenter: ["Back, centre", "On the midline at the top of the vault, just behind the first molars."],
  BackLeft: ["Back, left", "On the gum line of the speaker's left teeth, just behind the first molar."],
  BackRight: ["Back, right", "On the gum line of the speaker's right teeth, just behind the first molar."],
};

/** A landmark's name in words. Those of the user's own model have only their own names. */
export const titleOf = (name) => GUIDES[name]?.[0] ?? name;

export async function showGuide() {
  const picture = await (await fetch("static/palate/guide.svg")).text();
  $("picture").append(new DOMParser().parseFromString(picture, "image/svg+xml").documentElement);
  const buttons = names().map((name, k) =>
    element(
      "button",
      { title: name, onclick: () => choose(name) },
      element("span", {}, titleOf(name)),
      element("kbd", {}, `${k + 1}`),
    ),
  );
  $("landmarks").append(...buttons);
  onChange(() => {
    const { chosen, positions, data, fit } = state;
    names().forEach((name, k) => {
      buttons[k].ariaCurrent = name === chosen;
      buttons[k].className = positions[name] ? "placed" : "";
    });
    for (const part of $("picture").querySelectorAll("[data-for]")) {
      part.classList.toggle("chosen", part.dataset.for.split(" ").includes(chosen));
    }
    const done = "All are placed. Drag one to move it, or choose it above and click again.";
    $("words").textContent = chosen ? (GUIDES[chosen]?.[1] ?? `Click to place ${chosen}.`) : done;
    if (chosen && !positions[chosen] && shownPlaces()[chosen]) $("words").append(" A ring is only the fit's guess, until you drag it.");
    $("guesses").disabled = !fit || data.flat || names().every((name) => positions[name]);
    $("guesses").ariaPressed = state.showGuesses;
    $("exchange").disabled = !Object.keys(positions).some((name) => /Left|Right/.test(name));
    document.querySelector("aside.left").inert = Boolean(state.explored);
    $("undo").disabled = !history.done.length;
    $("redo").disabled = !history.undone.length;
  });
}
