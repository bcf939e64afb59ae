// Where things are on the timeline: lanes from top to bottom, and the stretch of time in view.

import { player } from "./player.js";
import { rowsOf } from "./rows.js";
import { keyOf } from "./segments.js";
import { remembering, state, update } from "./state.js";
import { clamp, lastBefore } from "./time.js";

export const canvas = document.querySelector("#timeline");
export const RULER = 26;
/** The strip beneath a track's rows, in which a segment is drawn beside what is there. */
export const SPARE = 13;
const [TALL_ROW, SHORT_ROW, MODEL_ROW, GAP, NARROWEST_VIEW] = [56, 28, 52, 8, 0.5];

const byTrack = remembering((predicted) => Map.groupBy(predicted, (segment) => segment.track));

const arrange = remembering((segments, predicted, main, hasModel) => {
  const [tracks, guesses] = [Map.groupBy(segments, (segment) => segment.track), byTrack(predicted)];
  const others = [...tracks.keys()].filter((track) => track !== main).sort();
  const names = tracks.has(main) || !others.length ? [...others, main] : others;
  let top = RULER;
  const lane = (track, own, tall, model) => {
    const rows = rowsOf(own);
    const rowHeight = rows.length === 1 && track === main ? tall : SHORT_ROW;
    const made = { track, model, rows, rowHeight, top, height: rows.length * rowHeight + (model ? 0 : SPARE) };
    top += made.height + GAP;
    return made;
  };
  // Each track's prediction is right beneath it.
  return names.flatMap((track) => {
    const labels = lane(track, tracks.get(track) ?? [], TALL_ROW, false);
    const isPredicted = hasModel && (guesses.size ? guesses.has(track) : track === names.at(-1));
    return isPredicted ? [labels, lane(track, guesses.get(track) ?? [], MODEL_ROW, true)] : [labels];
  });
});

export function lanes() {
  const { draft, preview, status } = state;
  return arrange(preview ?? draft.segments, draft.predicted, status.track, Boolean(status.model));
}

export const laneOf = (track, model = false) => lanes().find((lane) => lane.track === track && lane.model === model);

/** Returns the segments that a segment or marked time competes with, if it gets this label. */
export function rivalsOf(chosen, label = chosen.label) {
  const rows = laneOf(chosen.track)?.rows ?? [];
  if (chosen.row !== undefined) return rows[chosen.row]?.rivals ?? [];
  const isLike = (s) => s.label === label && s.start < s.end;
  return (rows.find((row) => row.includes(chosen)) ?? rows.find((row) => row.some(isLike)) ?? rows[0])?.rivals ?? [];
}

/** Returns the segment of a row that covers a time. */
export function covering(row, time) {
  const segment = row[lastBefore(row, time, (s) => s.start)];
  return segment && time < segment.end ? segment : null;
}

export const segmentsAt = (lane, time) => lane?.rows.map((row) => covering(row, time)).filter(Boolean) ?? [];

const findAgain = remembering((selected, segments) => {
  return segments.find((s) => s.start === selected.start && keyOf(s) === keyOf(selected));
});

/** Returns the segment that was last selected. The server's answers bring new objects, so it is found by value. */
export function lastSelected() {
  const { selected, draft, preview } = state;
  return selected && findAgain(selected, selected.predicted ? draft.predicted : (preview ?? draft.segments));
}

/** Returns the selected segment while the playhead is on it, so that a key never changes one that was left behind. */
export const selection = () => (state.selected && player.touches(state.selected) ? lastSelected() : null);

/** Returns what the next key works on: marked time, or the selection, or the segment at the playhead. */
export function target() {
  const { mark, range, track } = state;
  if (mark === null) return range ?? selection() ?? segmentsAt(laneOf(track), player.middle)[0] ?? null;
  const now = player.frame === player.times.length - 1 ? player.duration : player.time;
  return { start: Math.min(mark, now), end: Math.max(mark, now), track };
}

const longest = remembering((segments, duration) => segments.reduce((end, s) => Math.max(end, s.end), duration));

/** Returns the video's length, or more if labels run past its end. */
export const extent = () => longest(state.draft.segments, state.draft.duration);

export const span = () => state.view.end - state.view.start;
export const timeAt = (x) => state.view.start + (x / canvas.clientWidth) * span();
export const xOf = (time) => ((time - state.view.start) / span()) * canvas.clientWidth;

export function show(start, length = span()) {
  const shown = clamp(length, Math.min(NARROWEST_VIEW, extent()), extent());
  const first = clamp(start, 0, extent() - shown);
  if (first !== state.view.start || first + shown !== state.view.end)
    update({ view: { start: first, end: first + shown } });
}

export function zoom(factor, around = clamp(player.time, state.view.start, state.view.end)) {
  const length = clamp(span() * factor, NARROWEST_VIEW, extent());
  show(around - ((around - state.view.start) * length) / span(), length);
}

/** Scrolls to a span, and zooms in if it would be too narrow to work on. */
export function reveal({ start, end }) {
  const length = end > start && end - start < span() / 150 ? (end - start) * 25 : span();
  const fits = end - start < length * 0.8;
  const hidden = start < state.view.start || (fits ? end : start) > state.view.end;
  if (hidden || length !== span()) show(fits ? (start + end - length) / 2 : start - length / 10, length);
}
