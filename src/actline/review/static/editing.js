// What the keys and buttons do to segments. Each works on the target: see `target` in layout.js.

import { laneOf, lanes, lastSelected, reveal, rivalsOf, target } from "./layout.js";
import { player } from "./player.js";
import * as edits from "./segments.js";
import { BACKGROUND, inOrder, isPoint, isSuggested, isUnknown, own, place } from "./segments.js";
import { state, tell, update } from "./state.js";
import { EPSILON } from "./time.js";

const isStored = (chosen) => Boolean(chosen?.label) && !chosen.predicted;
const onTrack = (track) => state.draft.segments.filter((s) => s.track === track).sort(inOrder);

function commit(segments, selected = null) {
  state.draft.commit(segments);
  update({ selected, range: null });
}

/** Selects a segment and shows its first frame. */
export function visit(segment) {
  update({ selected: segment, range: null, mark: null, track: segment.track });
  player.seek(player.snap(segment.start));
  reveal(segment);
}

/** Says whether there is something to label. Time that nobody has seen must be marked first. */
export const canLabel = (chosen = target()) => Boolean(chosen) && !isUnknown(chosen);

/** Labels the target. Marked time and the prediction's segments replace what was in their row. */
export function label(name) {
  const chosen = target();
  if (!canLabel(chosen)) return tell("First drag over the time to label, or press I where it starts.");
  if (state.mark !== null && isPoint(chosen)) return tell("Move to where the action ends, then choose its label.");
  if (isStored(chosen) && !isSuggested(chosen) && chosen.label === name) return;
  const next = own(chosen, { label: name });
  commit(place(state.draft.segments, isStored(chosen) ? [chosen] : [], next, rivalsOf(chosen, name)), next);
  if (state.mark !== null) update({ mark: next.end });
}

const isOffer = (segment) => isSuggested(segment) && !isUnknown(segment);

export const canAccept = (chosen = target()) => Boolean(chosen && (chosen.predicted || isOffer(chosen)));

/** Makes a suggestion the person's, and goes on to the next. */
export function accept() {
  const chosen = target();
  if (!canAccept(chosen)) return;
  label(chosen.label);
  const next = !chosen.predicted && onTrack(chosen.track).find((s) => isOffer(s) && s.start >= chosen.start);
  if (next) visit(next);
}

export const hasOffers = () => state.draft.segments.some(isOffer);

export const canAcceptRest = () => state.draft.isPredicted(state.status) && state.draft.segments.some(isSuggested);

/** Accepts all suggestions. Only where there are none does it take time that nobody has seen for background. */
export function acceptRest() {
  if (!canAcceptRest()) return;
  const isMeant = hasOffers() ? isOffer : isUnknown;
  commit(state.draft.segments.map((s) => (isMeant(s) ? own(s) : s)));
  tell("That time now counts as reviewed. Undo takes it back.");
}

export const canSplit = (chosen = target()) =>
  isStored(chosen) && chosen.start + EPSILON < player.time && player.time < chosen.end - EPSILON;

export function split() {
  const chosen = target();
  if (!canSplit(chosen)) return tell("To split a segment, put the playhead inside it.");
  commit(edits.split(state.draft.segments, chosen, player.time), { ...chosen, start: player.time });
}

/** Returns the segment that a merge takes in: the next one in the row, passing over background. */
export function partner(chosen = target()) {
  if (!isStored(chosen) || isPoint(chosen)) return null;
  const row = rivalsOf(chosen);
  return row.slice(row.indexOf(chosen) + 1).find((s) => s.label !== BACKGROUND || chosen.label === BACKGROUND);
}

export function merge() {
  const [chosen, other] = [target(), partner()];
  if (!other) return tell("There is no later segment to merge with.");
  const next = own(chosen, { end: Math.max(other.end, chosen.end) });
  commit(place(state.draft.segments, [chosen, other], next, rivalsOf(chosen)), next);
}

export const canRemove = (chosen = target()) => canLabel(chosen) && !chosen.predicted;

/** Says that nothing happens in the target's time. */
export function remove() {
  const chosen = target();
  if (!canRemove(chosen)) return;
  if (isStored(chosen) && !isSuggested(chosen)) commit(state.draft.segments.filter((s) => s !== chosen));
  else if (!isPoint(chosen)) label(BACKGROUND);
}

/** Gives the target's time back to the model. */
export function reopen() {
  const [chosen, { segments, predicted }] = [target(), state.draft];
  if (!canRemove(chosen) || isPoint(chosen)) return;
  const rivals = rivalsOf(chosen);
  const elsewhere = new Set(onTrack(chosen.track).flatMap((s) => (isPoint(s) || rivals.includes(s) ? [] : s.label)));
  const fits = (s) => !elsewhere.has(s.label) && !(elsewhere.size && s.label === BACKGROUND);
  const offers = predicted.filter((s) => s.track === chosen.track && fits(s));
  commit(edits.reopen(segments, chosen, isStored(chosen) ? [chosen] : rivals, offers));
}

/** Returns the selected segment if the playhead has stepped out of it by this edge, and not past another. */
function steppedOutOf(edge) {
  const selected = lastSelected();
  if (!isStored(selected) || player.touches(selected)) return null;
  const [from, to] = edge === "start" ? [player.time, selected.start] : [selected.end, player.time];
  const isPassed = (s) => s.label !== BACKGROUND && s.start > from - EPSILON && s.end < to + EPSILON;
  return from <= to + EPSILON && !rivalsOf(selected).some(isPassed) ? selected : null;
}

/** Makes the frame on the screen the target's first or last. Between actions, it stretches the nearest one to here. */
export function trim(edge) {
  const actions = onTrack(state.track).filter((s) => s.label !== BACKGROUND && !isPoint(s));
  const nearest =
    edge === "end" ? actions.findLast((s) => s.start <= player.time) : actions.find((s) => s.end > player.time);
  const chosen = steppedOutOf(edge) ?? ((target()?.label ?? BACKGROUND) === BACKGROUND ? nearest : target());
  if (!isStored(chosen) || isPoint(chosen) || !player.times.length) return;
  const next = own(chosen, { [edge]: player.startOf(player.frame + (edge === "end" ? 1 : 0)) });
  if (next.end <= next.start) return tell("A segment can't end before it starts.");
  commit(edits.resize(state.draft.segments, chosen, next, edge, rivalsOf(chosen)), next);
}

export const mark = () => update({ mark: player.time, range: null, selected: null });
export const markPoint = () =>
  update({ range: { start: player.time, end: player.time, track: state.track }, mark: null });

/** Undoes or redoes, and shows where. */
export function travel(direction) {
  const edit = state.draft[direction]();
  if (!edit) return;
  const changed = [...edit.add, ...edit.remove].sort(inOrder);
  update({ selected: edit.add.length === 1 ? edit.add[0] : null, range: null, mark: null });
  if (!changed.some((s) => s.end > state.view.start && s.start < state.view.end)) visit(changed[0]);
}

export function stepSegment(direction) {
  const chosen = target();
  const all = chosen?.predicted ? state.draft.predicted.filter((s) => s.track === chosen.track) : onTrack(state.track);
  const index = all.indexOf(chosen);
  const nearest = direction > 0 ? all.find((s) => s.start >= player.time) : all.findLast((s) => s.start < player.time);
  const next = index < 0 ? nearest : all[index + direction];
  if (next) visit(next);
}

export function stepTrack() {
  const tracks = lanes()
    .filter((lane) => !lane.model)
    .map((lane) => lane.track);
  update({ track: tracks[(tracks.indexOf(state.track) + 1) % tracks.length], selected: null, range: null });
}

export function addTrack() {
  const track = prompt("Name of the new track")?.trim();
  if (!track) return;
  // A new track starts as not reviewed, so that its gaps never pass as background.
  const { segments, duration } = state.draft;
  if (!laneOf(track)) commit(edits.reopen(segments, { start: 0, end: duration, track }, [], []));
  update({ track });
}
