// Edits as functions from one list of segments to the next. Segments are never changed in place.

import { EPSILON } from "./time.js";

export const BACKGROUND = "background";
const MODEL = "model";

export const isSuggested = (segment) => segment.source === MODEL;
export const isPoint = (segment) => segment.start === segment.end;
/** Nobody has reviewed this time, and no model has seen it. */
export const isUnknown = (segment) =>
  isSuggested(segment) && segment.label === BACKGROUND && segment.confidence === null;
export const keyOf = (s) => JSON.stringify([s.start, s.end, s.label, s.track, s.source]);
export const inOrder = (a, b) => a.start - b.start || a.end - b.end;

const make = ({ start, end, label, track }, source, confidence) => ({ start, end, label, track, source, confidence });
/** Returns a segment as a person's. */
export const own = (segment, changes = {}) => make({ ...segment, ...changes }, "", null);

const overlap = (a, b) => Math.min(a.end, b.end) - Math.max(a.start, b.start) > 0;
const outside = (segment, span) =>
  [
    { ...segment, end: span.start },
    { ...segment, start: span.end },
  ].filter((part) => part.end - part.start > EPSILON);

/** Cuts a span out of the segments on its track, except those that are spared. Point events stay. */
export function carve(segments, span, spared = () => false) {
  return segments.flatMap((s) => (s.track === span.track && overlap(s, span) && !spared(s) ? outside(s, span) : s));
}

/**
 * Puts a person's segment in place of others, and over whatever else is there.
 * A person's actions that overlapped the old segments did so on purpose, and stay; with `overlapping`, all do.
 */
export function place(segments, old, next, overlapping = false) {
  const meant = (s) => overlapping || old.some((before) => overlap(before, s));
  const spared = (s) => !isSuggested(s) && s.label !== BACKGROUND && meant(s);
  return [
    ...carve(
      segments.filter((s) => !old.includes(s)),
      next,
      spared,
    ),
    next,
  ];
}

/** Follows a change of one edge. Unless the segment moves `alone`, a neighbour that touched the edge keeps touching it. */
export function resize(segments, old, next, edge, alone = false) {
  const facing = edge === "start" ? "end" : "start";
  const shrunk = next.end - next.start < old.end - old.start;
  const touching = (s) =>
    s !== old && s.track === old.track && !isPoint(s) && Math.abs(s[facing] - old[edge]) < EPSILON;
  const neighbour = shrunk && !alone && segments.find(touching);
  const rolled = segments.map((s) => (s === neighbour ? { ...s, [facing]: next[edge] } : s));
  return place(rolled, [old], next, alone);
}

/** Cuts a segment in two. The halves of a suggestion are suggestions. */
export function split(segments, old, time) {
  return segments.flatMap((s) => (s === old ? outside(s, { start: time, end: time }) : s));
}

/** Gives a span back to the model, and fills it with the prediction if there is one. */
export function reopen(segments, span, predicted) {
  const offers = predicted.length ? predicted : [{ ...span, label: BACKGROUND, confidence: null }];
  const clipped = (s) => ({
    ...s,
    start: Math.max(s.start, span.start),
    end: Math.min(s.end, span.end),
    track: span.track,
  });
  const fresh = offers.filter((s) => overlap(s, span)).map((s) => make(clipped(s), MODEL, s.confidence));
  return [...carve(segments, span), ...fresh];
}

/** Returns the edit that turns one list into the other. */
export function difference(before, after) {
  const [was, is] = [new Set(before), new Set(after)];
  return { remove: before.filter((s) => !is.has(s)), add: after.filter((s) => !was.has(s)) };
}

/** Shows an edit's result at once. The server's answer replaces it. */
export function applied(segments, { remove, add }) {
  const leaving = Map.groupBy(remove, keyOf);
  return [...segments.filter((s) => !leaving.get(keyOf(s))?.pop()), ...add].sort(inOrder);
}
