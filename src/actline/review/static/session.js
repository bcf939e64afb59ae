// Which video is open, and keeping in step with the server: other tabs' edits, predictions and training.

import { ask, Refusal, sleep } from "./api.js";
import { Draft, drafts } from "./draft.js";
import { extent, show } from "./layout.js";
import { player } from "./player.js";
import { complain, state, tell, update } from "./state.js";

const POLL_MS = 600;
const FIRST_VIEW_SEGMENTS = 60;

export const isBusy = (job) => job?.state === "running" || job?.state === "waiting";

export async function openVideo(name, position = 0) {
  if (!drafts.has(name)) drafts.set(name, new Draft(name));
  const draft = Object.assign(drafts.get(name), { duration: 0, revision: null, unreadable: false });
  update({ draft, track: state.status.track, selected: null, range: null, mark: null, preview: null, message: null });
  player.open(name, position);
  remember();
  await refresh();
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
  if (training.state === "done") tell(training.text);
}

/** Takes a status, keeping the old objects where nothing changed so that they are not drawn again. */
function adopt(status) {
  const before = state.status;
  for (const key in before) if (JSON.stringify(before[key]) === JSON.stringify(status[key])) status[key] = before[key];
  if (isBusy(before?.training) && status.training) announce(status.training);
  if (status.prediction?.state === "failed" && status.prediction !== before.prediction)
    complain(status.prediction.text);
  update({ status, offline: false });
}

async function refresh() {
  const { draft } = state;
  try {
    const status = await ask("GET", "status", { video: draft.video });
    if (draft !== state.draft) return;
    adopt(status);
    const { revision } = status.videos.find(({ name }) => name === draft.video);
    const prediction = `${status.model} ${status.prediction?.state}`;
    if (draft.unreadable || (revision === draft.revision && prediction === draft.prediction)) return;
    if (!(await draft.load())) return;
    draft.prediction = prediction;
    if (draft === state.draft && !player.duration) {
      player.duration = draft.duration;
      player.seek(player.time);
      const length = extent() * Math.min(1, FIRST_VIEW_SEGMENTS / draft.segments.length);
      show(player.time - length / 2, length);
    }
  } catch (error) {
    draft.unreadable = error instanceof Refusal;
    if (draft.unreadable) complain(error.message);
    else update({ offline: true });
  }
}

export async function start() {
  adopt(await ask("GET", "status"));
  const place = new URLSearchParams(location.hash.slice(1));
  const known = state.status.videos.some(({ name }) => name === place.get("video"));
  await (known
    ? openVideo(place.get("video"), Number(place.get("time")) || 0)
    : openVideo(state.status.videos[0].name));
  for (;;) {
    await sleep(POLL_MS);
    remember();
    await refresh();
  }
}

addEventListener("beforeunload", (event) => {
  if ([...drafts.values()].some((draft) => draft.unsaved.length)) event.preventDefault();
});
