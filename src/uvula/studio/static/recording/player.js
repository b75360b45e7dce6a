// Playing and stepping. While there is sound, it is the clock that the frames follow.

import { $, clamp, toast } from "../shared/page.js";
import { goTo, on, state } from "./state.js";

/** Sound that is started closer than this to its end may start again from its beginning. */
const SOUND_END_S = 0.01;
const sound = $("sound");
/** While playing: {time, at, until, request}; `time` was reached at `at` ms of the page's clock. */
let playing = null;

on("clip", () => {
  stop();
  if (state.clip?.soundStart == null) sound.removeAttribute("src");
  else sound.src = `api/${state.clip.index}/sound.wav`;
  $("timed").hidden = !state.clip?.timed;
  $("frame").max = (state.clip?.length ?? 1) - 1;
  $("frames").textContent = state.clip ? `of ${state.clip.length.toLocaleString("en")}` : "";
});
on("frame", () => {
  $("frame").value = state.frame;
  $("time").value = state.clip.times[state.frame].toFixed(3);
});
$("frame").onchange = ({ target }) => seek(Math.round(target.valueAsNumber) || 0);
$("time").onchange = ({ target }) => {
  const time = secondsIn(target.value);
  if (Number.isNaN(time)) toast(`“${target.value}” is not a time. Type seconds, such as 1.25 or 1:05.3.`, "bad");
  seek(Number.isNaN(time) ? state.frame : state.clip.frameAt(time));
};
$("speed").onchange = () => (sound.playbackRate = sound.defaultPlaybackRate = speed());

const speed = () => Number($("speed").value);

/** From "1.25", "1,25 s", "1250 ms" or "1:05.3". */
function secondsIn(text) {
  const [, minutes = 0, number, unit] = text.match(/^\s*(?:(\d+):)?(\d*[.,]?\d+)\s*(m?s)?\s*$/) ?? [];
  return 60 * minutes + Number(number?.replace(",", ".")) / (unit === "ms" ? 1000 : 1);
}

export function seek(frame) {
  stop();
  goTo(frame);
}

export function play(time, until = state.clip.end) {
  stop();
  playing = { time, until, at: performance.now(), request: requestAnimationFrame(tick) };
  $("play").ariaPressed = true;
}

export function stop() {
  cancelAnimationFrame(playing?.request);
  playing = null;
  sound.pause();
  $("play").ariaPressed = false;
}

function tick() {
  const { clip } = state;
  const now = performance.now();
  const inSound = playing.time - clip.soundStart;
  const audible = clip.soundStart !== null && inSound >= 0 && inSound < sound.duration - SOUND_END_S;
  if (audible && sound.paused && !playing.sounded) {
    playing.sounded = true;
    sound.currentTime = inSound;
    sound.play().catch(() => {}); // Without a loudspeaker, the page's clock takes over.
  }
  if (sound.paused) playing.time += ((now - playing.at) / 1000) * speed();
  else playing.time = sound.currentTime + clip.soundStart;
  playing.at = now;
  const frame = clip.frameAt(Math.min(playing.time, playing.until));
  if (frame !== state.frame) goTo(frame);
  if (playing.time < playing.until) playing.request = requestAnimationFrame(tick);
  else stop();
}

function toggle() {
  const { clip, frame } = state;
  if (playing) stop();
  else play(clip.times[frame < clip.length - 1 ? frame : 0]);
}

function playPhone() {
  const time = state.clip.times[state.frame];
  const phone = state.clip.phones.find(([, end]) => end > time);
  if (phone) play(phone[0], phone[1] - state.clip.period / 2);
}

function toPhone(step) {
  const { clip, frame } = state;
  const labelled = clip.phones.filter(([, , label]) => label.trim());
  const middles = labelled.map(([start, end]) => clip.frameAt((start + end) / 2));
  const target = step > 0 ? middles.find((middle) => middle > frame) : middles.findLast((middle) => middle < frame);
  seek(target ?? frame);
}

function changeSpeed(step) {
  $("speed").selectedIndex = clamp($("speed").selectedIndex + step, 0, $("speed").length - 1);
  $("speed").onchange();
}

const stepBy = (frames) => () => seek(state.frame + frames);

export const playerCommands = [
  { id: "play", key: " ", label: "Play or pause", run: toggle },
  { id: "back", key: "ArrowLeft", label: "One frame back", run: stepBy(-1) },
  { id: "forward", key: "ArrowRight", label: "One frame on", run: stepBy(1) },
  { key: "Shift+ArrowLeft", label: "Ten frames back", run: stepBy(-10) },
  { key: "Shift+ArrowRight", label: "Ten frames on", run: stepBy(10) },
  { key: ",", label: "Previous phone", run: () => toPhone(-1) },
  { key: ".", label: "Next phone", run: () => toPhone(1) },
  { key: "L", label: "Listen to this phone", run: playPhone },
  { key: "Home", label: "First frame", run: () => seek(0) },
  { key: "End", label: "Last frame", run: () => seek(Infinity) },
  { key: "G", label: "Go to a frame by number", run: () => $("frame").select() },
  { key: "Shift+G", label: "Go to a time", run: () => $("time").select() },
  { key: "S", label: "Slower", run: () => changeSpeed(1) },
  { key: "Shift+S", label: "Faster", run: () => changeSpeed(-1) },
];
