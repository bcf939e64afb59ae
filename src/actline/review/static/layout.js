// Where things are on the timeline: lanes from top to bottom, and the stretch of time in view.

import { player } from "./player.js";
import { inOrder, isPoint, keyOf } from "./segments.js";
import { remembering, state, update } from "./state.js";
import { clamp, EPSILON, lastBefore } from "./time.js";

export const canvas = document.querySelector("#timeline");
export const RULER = 26;
const [TALL_ROW, SHORT_ROW, MODEL_ROW, GAP, NARROWEST_VIEW] = [56, 28, 52, 8, 0.5];

/** Deals segments into rows in which none overlap. Point events get a row of their own. */
function rowsOf(segments) {
  const rows = [[]];
  for (const segment of segments.filter((s) => !isPoint(s)).sort(inOrder)) {
    const row = rows.find((other) => !other.length || other.at(-1).end <= segment.start + EPSILON);
    if (row) row.push(segment);
    else rows.push([segment]);
  }
  const points = segments.filter(isPoint).sort(inOrder);
  return points.length ? [...rows, points] : rows;
}

const arrange = remembering((segments, predicted, learned, hasModel) => {
  const tracks = Map.groupBy(segments, (segment) => segment.track);
  const others = [...tracks.keys()].filter((track) => track !== learned).sort();
  let top = RULER;
  const lane = (rows, rowHeight, facts) => {
    const made = { rows, rowHeight, top, height: rows.length * rowHeight, ...facts };
    top += made.height + GAP;
    return made;
  };
  // The track that the model learns comes last, next to its prediction.
  const lanes = [...others, learned].map((track) => {
    const rows = rowsOf(tracks.get(track) ?? []);
    return lane(rows, rows.length === 1 && track === learned ? TALL_ROW : SHORT_ROW, { track });
  });
  return hasModel ? [...lanes, lane([predicted], MODEL_ROW, { model: true })] : lanes;
});

export function lanes() {
  const { draft, preview, status } = state;
  return arrange(preview ?? draft.segments, draft.predicted, status.track, Boolean(status.model));
}

export const laneOf = (track) => lanes().find((lane) => lane.track === track);

/** Returns the segment of a row that covers a time. */
export function covering(row, time) {
  const segment = row[lastBefore(row, time, (s) => s.start)];
  return segment && time < segment.end ? segment : null;
}

export const segmentsAt = (lane, time) => lane?.rows.map((row) => covering(row, time)).filter(Boolean) ?? [];

const findAgain = remembering((selected, segments) => {
  return segments.find((s) => s.start === selected.start && keyOf(s) === keyOf(selected));
});

/**
 * Returns the selected segment while the playhead is on it, so that a key never changes one that was left behind.
 * The server's answers bring new objects, so it is found by value.
 */
export function selection() {
  const { selected, draft, preview } = state;
  if (!selected || !player.touches(selected)) return null;
  return findAgain(selected, selected.predicted ? draft.predicted : (preview ?? draft.segments));
}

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
