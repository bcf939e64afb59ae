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

const make = ({ start, end, label, track, notes }, source, confidence) => ({
  start,
  end,
  label,
  track,
  source,
  confidence,
  notes,
});
/** Returns a segment as a person's. */
export const own = (segment, changes = {}) => make({ ...segment, ...changes }, "", null);
export const isOwnAction = (segment) => !isSuggested(segment) && segment.label !== BACKGROUND;

const overlap = (a, b) => Math.min(a.end, b.end) - Math.max(a.start, b.start) > 0;
const outside = (segment, span) =>
  [
    { ...segment, end: span.start },
    { ...segment, start: span.end },
  ].filter((part) => part.end - part.start > EPSILON);

/** Cuts a span out of those segments on its track that yield. Point events stay. */
function carve(segments, span, yields) {
  return segments.flatMap((s) => (s.track === span.track && overlap(s, span) && yields(s) ? outside(s, span) : s));
}

/**
 * Puts a person's segment in place of the old ones, and over its rivals: see `rows.js`.
 * A person's actions that overlapped the old segments did so on purpose, and stay.
 */
export function place(segments, old, next, rivals) {
  const contested = new Set(rivals);
  const yields = (s) => {
    if (isOwnAction(s)) return contested.has(s) && !old.some((before) => overlap(before, s));
    if (isSuggested(s)) return contested.has(s) || (s.label === next.label && s.label !== BACKGROUND);
    return true;
  };
  const others = segments.filter((s) => !old.includes(s));
  return [...carve(others, next, yields), next];
}

/** Follows a change of one edge. Unless the segment moves `alone`, a rival that touched the edge keeps touching it. */
export function resize(segments, old, next, edge, rivals, alone = false) {
  const facing = edge === "start" ? "end" : "start";
  const shrunk = next.end - next.start < old.end - old.start;
  const neighbour = shrunk && !alone && rivals.find((s) => s !== old && Math.abs(s[facing] - old[edge]) < EPSILON);
  const rolled = segments.map((s) => (s === neighbour ? { ...s, [facing]: next[edge] } : s));
  return place(rolled, [old], next, alone ? rivals.filter((s) => !isOwnAction(s)) : rivals);
}

/** Cuts a segment in two. The halves of a suggestion are suggestions. */
export function split(segments, old, time) {
  return segments.flatMap((s) => (s === old ? outside(s, { start: time, end: time }) : s));
}

/** Gives a span of some segments back to the model, and fills it with these offers or else marks it as unknown. */
export function reopen(segments, span, yielding, offers) {
  const { start, end, track } = span;
  const clipped = (s) => ({ ...s, start: Math.max(s.start, start), end: Math.min(s.end, end) });
  const fresh = offers.filter((s) => overlap(s, span)).map((s) => make(clipped(s), MODEL, s.confidence));
  const unknown = [make({ start, end, track, label: BACKGROUND }, MODEL, null)];
  const unoffered = fresh.reduce((left, offer) => carve(left, offer, () => true), unknown);
  return [...carve(segments, span, (s) => yielding.includes(s)), ...fresh, ...unoffered];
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
