// Edits that the server does not have yet are kept in the browser, so that they outlast the server
// and the tab. The next page that opens their recording saves them.

import { call, Conflict } from "../shared/api.js";
import { post } from "../shared/outbox.js";
import { $, count, toast } from "../shared/page.js";
import { state } from "./state.js";

const PREFIX = "edit ";
const LOCAL_ADDRESS = /^http:\/\/(127\.0\.0\.1|localhost):\d+\/\w+\/?/;
const storedNames = () => Object.keys(localStorage).filter((name) => name.startsWith(PREFIX));

/** Where the latest unsaved edit of a frame is kept. `key` stands for its recording. */
export const storageKey = (key, frame) => `${PREFIX}${key} ${frame}`;
const recordingKeyIn = (name) => name.split(" ")[1];
export const isStored = (name) => name in localStorage;

/** `fields` are those of the call that saves it. With none, the edit is forgotten. */
export function store(name, fields) {
  if (fields) localStorage.setItem(name, JSON.stringify(fields));
  else localStorage.removeItem(name);
  $("moved").className = storedNames().length ? "needed" : "";
}

/** Save what earlier pages left for these recordings. */
export async function saveStoredEdits() {
  let saved = 0;
  for (const name of storedNames()) {
    const recording = state.recordings.find(({ key }) => key === recordingKeyIn(name));
    if (!recording || !isStored(name)) continue;
    const fields = JSON.parse(localStorage[name]);
    try {
      await post(() => call(`${recording.index}/correct`, fields));
      store(name, null);
      saved += 1;
      toast(`Saved ${count(saved, "edit")} from before the restart.`);
    } catch (error) {
      if (error instanceof Conflict) store(name, null);
      toast(`An edit from before the restart was not saved. ${error.message}`, "bad");
    }
  }
}

// The browser keeps each port's storage apart. So for another port, this tab hands its edits over.
$("moved").onsubmit = (event) => event.preventDefault();
$("address").onchange = ({ target }) => {
  const address = target.value.trim().match(LOCAL_ADDRESS)?.[0];
  if (!address) return toast("Paste the whole address that `uvula studio` printed.", "bad");
  const [tab, { origin }] = [window.open(address), new URL(address)];
  addEventListener("message", ({ source, data }) => {
    if (source !== tab || origin === location.origin) return;
    const wanted = storedNames().filter((name) => data.keys?.includes(recordingKeyIn(name)));
    if (wanted.length) tab.postMessage({ edits: wanted.map((name) => [name, localStorage[name]]) }, origin);
    for (const name of data.taken ?? []) store(name, null);
  });
};

/** Ask the tab that opened this one, and so knew its address, for its edits. */
export function askOpenerForEdits() {
  addEventListener("message", ({ source, origin, data }) => {
    if (source !== opener || !data.edits) return;
    const edits = data.edits.filter(([name]) => name.startsWith(PREFIX));
    for (const [name, text] of edits) store(name, JSON.parse(text));
    opener.postMessage({ taken: edits.map(([name]) => name) }, origin);
    saveStoredEdits();
  });
  opener?.postMessage({ keys: state.recordings.map(({ key }) => key) }, "*");
}
