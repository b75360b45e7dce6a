// Small parts of the page. Text only ever enters as text nodes, so names and labels are never markup.

import { Offline, UserError } from "./api.js";

/** How long a passing message stays, by its kind. A "busy" one stays until it is replaced. */
const TOAST_MS = { good: 4000, warn: 10000, bad: 20000 };

export const $ = (id) => document.getElementById(id);
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** A line of small print. Its kind is "hint", "doubt" or "problem". */
export const note = (text, kind = "hint") => element("p", { className: kind }, text);

/** A passing message, which a click removes. */
export function toast(text, kind = "good") {
  const box = element("div", { className: `toast ${kind}`, onclick: () => box.remove() }, text);
  $("toasts").replaceChildren(box);
  if (kind !== "busy") setTimeout(() => box.remove(), TOAST_MS[kind]);
}

export function showOffline(error) {
  Object.assign($("offline"), { hidden: !error, textContent: error?.message ?? "" });
}

/** What stands over the picture while there is none: {title, text, done, total, failed}. */
export function cover(state) {
  $("cover").hidden = !state;
  if (!state) return;
  $("cover").className = state.failed ? "failed" : "";
  $("cover").replaceChildren(
    element("h2", {}, state.title),
    state.failed ? "" : progressBar(state),
    element("p", {}, state.text ?? ""),
  );
}

export function progressBar({ done, total }) {
  return element("progress", total ? { max: total, value: done } : {});
}

addEventListener("unhandledrejection", (event) => {
  const { reason } = event;
  if (reason instanceof UserError) event.preventDefault(); // Only our own faults reach the console.
  if (reason instanceof Offline) showOffline(reason);
  else toast(reason.message, "bad");
});
