// Everything around the timeline that says what is going on.

import { actions, isAvailable } from "./actions.js";
import { $, element, percent, setProgress, setText } from "./dom.js";
import { drafts } from "./draft.js";
import { showsConfidence } from "./draw.js";
import { hasOffers } from "./editing.js";
import { lanes, segmentsAt, target } from "./layout.js";
import { swatch } from "./lists.js";
import { player } from "./player.js";
import { BACKGROUND, isPoint, isSuggested, isUnknown } from "./segments.js";
import { isBusy } from "./session.js";
import { remembering, state, styleOf } from "./state.js";
import { clock } from "./time.js";

const doing = ({ text, seconds_left: left }) => (left ? `${text}, ${clock(left, 0)} left` : text);

/** A subject without a track has only the mark that would join them. */
const laneName = (track) => track.replace(/ ›\u2063 $/, "");

function paintHeader() {
  const { status, draft, offline } = state;
  const saving = [...drafts.values()].filter(({ unsaved }) => unsaved.length);
  const failure = saving.find((other) => other.failure)?.failure;
  const calm = saving.length ? "Saving…" : offline ? "Saved. Start actline review again to go on." : "Saved";
  setText("#saved", failure ? `Not saved yet: ${failure}. Keep this tab open.` : calm);
  $("#saved").classList.toggle("failing", Boolean(failure) || offline);
  setText("#title", draft.video);
  setText("title", `${draft.video} · actline review`);
  setText("#folder", status.folder);

  const training = isBusy(status.training);
  setText("#training", training ? doing(status.training) : status.model ? `Model: ${status.model}` : "No model yet");
  setProgress("#training-bar", training, status.training?.share);
  setText("#retrain", status.versions.length ? "Retrain" : "Train");
  $("#by-name").hidden = status.versions.length > 0;
  $("#cancel").hidden = !training;
  const isAllUnknown = draft.duration && draft.isPredicted(status) && !hasOffers() && draft.segments.some(isUnknown);
  setText("#accept-rest", isAllUnknown ? "Nothing happens in the rest" : "Accept the rest");
}

function paintStage() {
  const { obstacle } = player;
  $("#veil").hidden = !obstacle;
  $("#veil").classList.toggle("slim", player.showsStills);
  setText("#veil-text", obstacle ? doing(obstacle) : "");
  setProgress("#veil-bar", isBusy(obstacle), obstacle?.share);
  $("#message").hidden = !state.message;
  $("#message").classList.toggle("error", Boolean(state.message?.error));
  setText("#message-text", state.message?.text ?? "");
  setText("#play", player.playing ? "Pause" : "Play");
  setText("#time", clock(player.time, 3));
  setText("#frame", player.times.length ? `of ${clock(player.duration, 1)} · frame ${player.frame}` : "");
}

const paintCaptions = remembering((captions) => {
  const caption = ([label, text]) =>
    element("span", { style: { background: styleOf(label).colour, color: styleOf(label).ink } }, text);
  $("#captions").replaceChildren(...JSON.parse(captions).map(caption));
});

function captions(all) {
  const now = all.filter((lane) => !lane.model).flatMap((lane) => segmentsAt(lane, player.middle));
  const text = (s) => `${s.track && `${laneName(s.track)}: `}${s.label}${isSuggested(s) ? "?" : ""}`;
  return JSON.stringify(now.filter((s) => s.label !== BACKGROUND).map((s) => [s.label, text(s)]));
}

/** Returns what kind of thing the target is, and what can be done with it. */
function describe(chosen) {
  const sure = typeof chosen?.confidence === "number" ? ` · ${percent(chosen.confidence)} confident` : "";
  if (!chosen) return ["No segment here", "Drag over the timeline, or press I, to mark a new one."];
  if (state.mark !== null)
    return ["New segment", "Go to its end and choose a label. The next starts there; Esc stops."];
  if (!chosen.label)
    return [isPoint(chosen) ? "New point event" : "New segment", "Choose its label below, or press L and type one."];
  if (chosen.predicted) return [`Prediction${sure}`, "Accept copies it over your labels."];
  if (isUnknown(chosen)) return ["Not learned from", "Drag over an action, or press I, to mark it."];
  if (isSuggested(chosen)) return [`Suggested${sure}`, "Not learned from until you accept or correct it."];
  return [
    isPoint(chosen) ? "Your point event" : "Your segment",
    isPoint(chosen) ? "Drag it to move it." : "Drag it or its edges. The keys [ and ] move an edge to this frame.",
  ];
}

const paintTarget = remembering((chosen) => {
  const [kind, hint] = describe(chosen);
  const { start, end, label } = chosen ?? {};
  setText("#target-kind", kind);
  setText("#target-hint", hint);
  $("#target-label").replaceChildren(
    ...(!label ? [chosen ? "No label yet" : ""] : isUnknown(chosen) ? ["Not reviewed"] : [swatch(label), label]),
  );
  setText(
    "#target-times",
    !chosen ? "" : isPoint(chosen) ? clock(start) : `${clock(start)} to ${clock(end)} · ${(end - start).toFixed(2)} s`,
  );
});

const paintNames = remembering((all, active, prediction, videos) => {
  const { reviewed } = videos.find(({ name }) => name === state.draft.video) ?? { reviewed: 0 };
  const predicting = isBusy(prediction) && `predicting… ${prediction.share ? percent(prediction.share) : ""}`;
  const name = (lane) => {
    const { top, height, track, model } = lane;
    const title = model ? "Model" : laneName(track) || "Labels";
    const share = track === state.status.track ? `${Math.floor(100 * reviewed + 1e-4)}% reviewed` : "";
    const note = model ? predicting || (showsConfidence(lane) ? "and confidence" : "") : share;
    const className = track === active && !model ? "active" : "";
    const parts = [element("span", {}, title), element("small", {}, note)];
    return element("div", { title, className, style: { top: `${top}px`, height: `${height}px` } }, ...parts);
  };
  $("#names").replaceChildren(...all.map(name));
  if (all.length) scrollToTrack(active, state.draft);
});

const scrollToTrack = remembering(() => {
  requestAnimationFrame(() => $("#names .active")?.scrollIntoView({ block: "nearest" }));
});

export function paintPanels() {
  const { status, draft } = state;
  const all = draft.duration ? lanes() : [];
  paintHeader();
  paintStage();
  paintCaptions(captions(all), status.labels);
  paintTarget(draft.duration ? target() : null, status.labels);
  paintNames(all, state.track, status.prediction, status.videos);
  for (const button of document.querySelectorAll("[data-action]")) {
    const action = actions[button.dataset.action];
    if (!state.preview) button.disabled = !isAvailable(action) || !(action.enabled ?? (() => true))();
  }
}

const documented = Object.values(actions).filter(({ text }) => text);
$("#keys").append(...documented.flatMap(({ keys, text }) => [element("dt", {}, keys[0]), element("dd", {}, text)]));
