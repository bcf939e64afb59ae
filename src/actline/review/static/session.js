// Which video is open, and keeping in step with the server: other tabs' edits, predictions and training.

import { ask, Refusal, sleep } from "./api.js";
import { draftOf, drafts, predictionOf } from "./draft.js";
import { visit } from "./editing.js";
import { announcePort, held, hold, newAddress, release } from "./held.js";
import { extent, show } from "./layout.js";
import { player } from "./player.js";
import { complain, state, tell, update } from "./state.js";

const POLL_MS = 600;
const FIRST_VIEW_SEGMENTS = 60;

export const isBusy = (job) => job?.state === "running" || job?.state === "waiting";

export async function openVideo(name, position = 0) {
  const draft = Object.assign(draftOf(name), { duration: 0, revision: null });
  const message = state.message?.error ? state.message : null;
  update({ draft, track: state.status.track, selected: null, range: null, mark: null, preview: null, message });
  player.open(name, position);
  remember();
  await refresh();
}

/** Opens a segment's video, and selects it there. */
export async function goTo(segment) {
  const wanted = segment.video;
  if (wanted !== state.draft.video) await openVideo(wanted, segment.start);
  while (state.draft.video === wanted && !(state.draft.duration && player.times.length)) await sleep(20);
  if (state.draft.video === wanted) visit(segment);
}

/** Has the server change something other than a timeline, and shows the result. Returns whether it did. */
export async function order(method, path, query) {
  try {
    await ask(method, path, query);
  } catch (error) {
    complain(error.message);
    return false;
  }
  await refresh();
  return true;
}

export function stepVideo(direction) {
  const { videos } = state.status;
  const next = videos[videos.findIndex(({ name }) => name === state.draft.video) + direction];
  if (next) openVideo(next.name);
}

export async function train(method) {
  update({ message: null });
  try {
    const training = await ask(method, "training");
    if (training.state) update({ status: { ...state.status, training } });
    if (training.state && !isBusy(training)) announce(training);
  } catch (error) {
    complain(error.message);
  }
}

/** Puts the video and the time in the address, so that a reload comes back to them. */
function remember() {
  const place = `#${new URLSearchParams({ video: state.draft.video, time: player.time })}`;
  if (place !== location.hash) history.replaceState(null, "", place);
}

function announce(training) {
  if (training.state === "failed") complain(`Training failed. ${training.text}`);
  if (training.state === "done") tell([training.text, ...training.notices].join("\n"));
}

/** Takes a status, keeping the old objects where nothing changed so that they are not drawn again. */
function adopt(status) {
  const before = state.status;
  for (const key in before) if (JSON.stringify(before[key]) === JSON.stringify(status[key])) status[key] = before[key];
  if (isBusy(before?.training) && status.training) announce(status.training);
  const hasFailed = status.prediction?.state === "failed" && status.prediction !== before.prediction;
  if (hasFailed && player.obstacle?.state !== "failed") complain(status.prediction.text);
  update({ status, offline: false });
}

async function refresh() {
  const { draft } = state;
  try {
    const status = await ask("GET", "status", { video: draft.video });
    if (draft !== state.draft) return;
    const { videos } = state.status;
    adopt(status);
    announcePort();
    if (videos !== status.videos) update({ doubts: await ask("GET", "doubts") });
    const { revision } = status.videos.find(({ name }) => name === draft.video);
    if (revision === draft.revision && predictionOf(status) === draft.prediction) return;
    if (!(await draft.load())) return;
    draft.prediction = predictionOf(status);
    if (draft === state.draft && !player.duration) {
      player.duration = draft.duration;
      player.seek(player.time);
      const length = extent() * Math.min(1, FIRST_VIEW_SEGMENTS / draft.segments.length);
      show(player.time - length / 2, length);
    }
  } catch (error) {
    // A video that can't be read is asked for again, since it may be repaired. The player says what is wrong.
    if (!(error instanceof Refusal)) update({ offline: true });
    if (state.offline && newAddress()) follow(newAddress());
  }
}

const unsaved = () => [...drafts.values()].flatMap(({ video, unsaved }) => unsaved.map((edit) => ({ video, edit })));
let isMoving = false;

/** Goes to where the review is served now, and takes the unsaved edits along. */
function follow(address) {
  isMoving = true;
  address.hash += `&${new URLSearchParams({ held: JSON.stringify(unsaved()) })}`;
  for (const { edit } of unsaved()) release(edit);
  location.replace(address);
}

export async function start() {
  adopt(await ask("GET", "status"));
  const place = new URLSearchParams(location.hash.slice(1));
  const isKnown = (video) => state.status.videos.some(({ name }) => name === video);
  for (const { video, edit } of JSON.parse(place.get("held") ?? "[]")) hold(video, edit);
  for (const { video, edit } of held()) if (isKnown(video)) draftOf(video).send(edit);
  state.doubts = await ask("GET", "doubts");
  await (isKnown(place.get("video"))
    ? openVideo(place.get("video"), Number(place.get("time")) || 0)
    : openVideo(state.status.videos[0].name));
  for (;;) {
    await sleep(POLL_MS);
    remember();
    await refresh();
  }
}

addEventListener("beforeunload", (event) => {
  if (unsaved().length && !isMoving) event.preventDefault();
});
