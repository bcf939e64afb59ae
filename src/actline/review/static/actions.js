// Every command, with its keys. Buttons name a command in `data-action`, and the help lists them from here.

import { nextDoubt } from "./doubts.js";
import * as editing from "./editing.js";
import { extent, show, target, zoom } from "./layout.js";
import { player } from "./player.js";
import { BACKGROUND } from "./segments.js";
import { isBusy, order, stepVideo, train } from "./session.js";
import { state, update } from "./state.js";

const speed = document.querySelector("#speed");

const play = () => (player.playing ? player.pause() : player.play());

function playTarget() {
  const chosen = target();
  if (!chosen) return;
  if (chosen.label) update({ selected: chosen });
  player.seek(player.snap(chosen.start));
  player.play(chosen.end);
}

function stepSpeed(direction) {
  speed.value = speed.options[speed.selectedIndex + direction]?.value ?? speed.value;
  player.speed = Number(speed.value);
}

const jump = (seconds) => player.seek(Math.min(player.middle + seconds, player.duration));

function suggestByName() {
  const known = state.status.labels.map(({ name }) => name).filter((name) => name !== BACKGROUND);
  const question = "What may the person be doing? Part the names with commas. The first time downloads 1.5 GB.";
  const names = prompt(question, known.join(", ") || "walking, sitting, eating, using a phone");
  if (names) order("POST", "names", { names });
}

const dialog = (selector) => ({ anytime: true, run: () => (document.querySelector(selector).showModal(), update()) });

/** `anytime` commands work before a video has loaded. `enabled` greys out a button. */
export const actions = {
  play: { keys: ["Space"], text: "Play or pause", run: play },
  playTarget: { keys: ["P"], text: "Play the segment", run: playTarget },
  frameBack: { keys: ["←"], text: "Previous frame", repeats: true, run: () => player.step(-1) },
  frameOn: { keys: ["→"], text: "Next frame", repeats: true, run: () => player.step(1) },
  secondBack: { keys: ["Shift+←"], text: "A second back", repeats: true, run: () => jump(-1) },
  secondOn: { keys: ["Shift+→"], text: "A second on", repeats: true, run: () => jump(1) },
  first: { keys: ["Home"], text: "First frame", run: () => player.seek(0) },
  last: { keys: ["End"], text: "Last frame", run: () => player.seek(player.duration) },
  slower: { keys: [","], text: "Slower", run: () => stepSpeed(-1) },
  faster: { keys: ["."], text: "Faster", run: () => stepSpeed(1) },
  segmentBack: { keys: ["↑"], text: "Previous segment", repeats: true, run: () => editing.stepSegment(-1) },
  segmentOn: { keys: ["↓"], text: "Next segment", repeats: true, run: () => editing.stepSegment(1) },
  videoBack: { keys: ["PageUp"], text: "Previous video", anytime: true, run: () => stepVideo(-1) },
  videoOn: { keys: ["PageDown"], text: "Next video", anytime: true, run: () => stepVideo(1) },
  leastConfident: {
    keys: ["N"],
    text: "Next doubtful suggestion, in any video",
    run: nextDoubt,
    enabled: () => state.doubts.length || editing.hasOffers(),
  },
  accept: { keys: ["Enter"], text: "Accept the model's segment", run: editing.accept, enabled: editing.canAccept },
  findLabel: {
    keys: ["L"],
    text: "Type a label; 1 to 9 and 0 choose one",
    run: () => document.querySelector("#label").focus(),
  },
  mark: { keys: ["I"], text: "Start a new segment here", run: editing.mark },
  trimStart: { keys: ["["], text: "Make this the segment's first frame", run: () => editing.trim("start") },
  trimEnd: { keys: ["]"], text: "Make this the segment's last frame", run: () => editing.trim("end") },
  split: { keys: ["S"], text: "Split at the playhead", run: editing.split, enabled: editing.canSplit },
  merge: { keys: ["M"], text: "Merge with the next segment", run: editing.merge, enabled: editing.partner },
  remove: {
    keys: ["Delete", "Backspace"],
    text: "Delete: nothing happens here",
    run: editing.remove,
    enabled: editing.canRemove,
  },
  reopen: { keys: ["U"], text: "Mark as not reviewed", run: editing.reopen },
  markPoint: { keys: ["E"], text: "Mark a point event here", run: editing.markPoint },
  stepTrack: { keys: ["T"], text: "Next track", run: editing.stepTrack },
  undo: {
    keys: ["Ctrl+Z"],
    text: "Undo",
    repeats: true,
    run: () => editing.travel("undo"),
    enabled: () => state.draft.done.length,
  },
  redo: {
    keys: ["Ctrl+Shift+Z", "Ctrl+Y"],
    text: "Redo",
    repeats: true,
    run: () => editing.travel("redo"),
    enabled: () => state.draft.undone.length,
  },
  zoomIn: { keys: ["+", "="], text: "Zoom in", repeats: true, run: () => zoom(0.5) },
  zoomOut: { keys: ["-"], text: "Zoom out", repeats: true, run: () => zoom(2) },
  fit: { keys: ["F"], text: "Show the whole video", run: () => show(0, extent()) },
  escape: {
    keys: ["Escape"],
    text: "Drop the selection",
    run: () => update({ selected: null, range: null, mark: null, message: null }),
  },
  help: { keys: ["?"], ...dialog("#help") },
  allLabels: dialog("#book"),
  models: dialog("#models"),
  download: dialog("#download"),
  acceptRest: { run: editing.acceptRest, enabled: editing.canAcceptRest },
  addTrack: { run: editing.addTrack },
  retrain: {
    anytime: true,
    run: () => train("POST"),
    enabled: () => !isBusy(state.status.training) && !state.draft.unsaved.length,
  },
  suggestByName: { anytime: true, run: suggestByName },
  cancelTraining: { anytime: true, run: () => train("DELETE") },
  dismiss: { anytime: true, run: () => update({ message: null }) },
};

export const isAvailable = (action) =>
  Boolean(state.draft && !state.preview && (action.anytime || state.draft.duration));

const KEY_NAMES = { " ": "Space", ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓" };

function actionOf(event) {
  const name = KEY_NAMES[event.key] ?? (event.key.length === 1 ? event.key.toUpperCase() : event.key);
  // Shift, Alt and AltGr (which Windows reports as Ctrl+Alt) are how many keyboards type a symbol or a digit.
  const control = (event.ctrlKey && !event.altKey) || event.metaKey;
  const symbol = event.key.length === 1 && !/[a-z ]/i.test(event.key);
  if (event.altKey && !symbol) return null;
  const key = `${control ? "Ctrl+" : ""}${event.shiftKey && !symbol ? "Shift+" : ""}${name}`;
  const label = /^\d$/.test(key) && state.status?.labels.find((known) => known.key === Number(key))?.name;
  return label ? { run: () => editing.label(label) } : Object.values(actions).find(({ keys }) => keys?.includes(key));
}

addEventListener("keydown", (event) => {
  const pressing = event.target.matches("button") && ["Enter", " "].includes(event.key);
  const isElsewhere = pressing || document.querySelector("dialog[open]") || event.target.matches("input, select");
  const action = !isElsewhere && actionOf(event);
  if (!action || !isAvailable(action)) return;
  event.preventDefault();
  if (action.repeats || !event.repeat) action.run();
});

for (const button of document.querySelectorAll("[data-action]")) {
  const action = actions[button.dataset.action];
  if (action.keys) button.title = `${action.text ?? button.textContent} (${action.keys[0]})`;
  button.addEventListener("click", () => isAvailable(action) && action.run());
}

// A clicked button doesn't keep the focus, so that Space and Enter stay the timeline's keys.
addEventListener("click", (event) => event.detail && event.target.closest("button")?.blur());
speed.addEventListener("change", () => (stepSpeed(0), speed.blur()));
for (const screen of document.querySelectorAll("video, #still")) screen.addEventListener("click", play);
