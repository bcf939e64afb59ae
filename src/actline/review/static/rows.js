// The rows of a track. Labels that exclude each other share a row, and an edit in one row leaves the others alone.

import { BACKGROUND, inOrder, isPoint } from "./segments.js";
import { EPSILON, lastBefore } from "./time.js";

// An overlap of up to so many seconds is a slip of the hand.
const SLIP = 0.15;

/** Returns, for each label, the labels that it overlaps and how often it meets each of the others. */
function relations(actions) {
  const labels = new Map(actions.map(({ label }) => [label, { label, overlaps: new Set(), meets: new Map() }]));
  let running = [];
  for (const segment of actions) {
    running = running.filter(({ end }) => end >= segment.start - SLIP);
    for (const other of running.filter(({ label }) => label !== segment.label)) {
      const overlaps = Math.min(other.end, segment.end) - segment.start > SLIP;
      for (const [one, partner] of [
        [segment, other],
        [other, segment],
      ]) {
        const own = labels.get(one.label);
        if (overlaps) own.overlaps.add(partner.label);
        else own.meets.set(partner.label, (own.meets.get(partner.label) ?? 0) + 1);
      }
    }
    running.push(segment);
  }
  return [...labels.values()];
}

/** Parts labels into sets in which none overlap. One that fits several joins those that it most often meets. */
function exclusiveSets(actions) {
  const sets = [];
  for (const { label, overlaps, meets } of relations(actions).sort((a, b) => !a.overlaps.size - !b.overlaps.size)) {
    const meetings = (set) => set.reduce((sum, other) => sum + (meets.get(other) ?? 0), 0);
    const fitting = sets.filter((set) => !set.some((other) => overlaps.has(other)));
    const [best] = fitting.sort((a, b) => meetings(b) - meetings(a) || b.length - a.length);
    if (best) best.push(label);
    else sets.push([label]);
  }
  return sets;
}

/** Puts background, which belongs to no set, into a group that has room for it, and best where it fills a gap. */
function fit(groups, background) {
  const places = groups.map((group) => {
    const index = lastBefore(group, background.start + EPSILON, (s) => s.start) + 1;
    const room = [background.start - (group[index - 1]?.end ?? 0), (group[index]?.start ?? Infinity) - background.end];
    return { group, index, room };
  });
  const free = places.filter(({ room }) => room.every((seconds) => seconds > -EPSILON));
  const place = free.find(({ room }) => room.some((seconds) => seconds < EPSILON)) ?? free[0];
  if (place) place.group.splice(place.index, 0, background);
  else groups.push([background]);
}

/** Deals a group into rows in which nothing overlaps. Each row has the whole group as its `rivals`. */
function dealt(group) {
  const rows = [[]];
  for (const segment of group) {
    const row = rows.find((other) => !other.length || other.at(-1).end <= segment.start + EPSILON);
    if (row) row.push(segment);
    else rows.push([segment]);
  }
  return rows.map((row) => Object.assign(row, { rivals: group }));
}

/** Returns the rows of one track's segments. Point events get a row of their own. */
export function rowsOf(segments) {
  const { spans = [], points } = Object.groupBy(segments.toSorted(inOrder), (s) => (isPoint(s) ? "points" : "spans"));
  const actions = spans.filter(({ label }) => label !== BACKGROUND);
  const groups = exclusiveSets(actions).map((set) => actions.filter(({ label }) => set.includes(label)));
  for (const segment of spans) if (segment.label === BACKGROUND) fit(groups, segment);
  const rows = (groups.length ? groups : [[]]).flatMap(dealt);
  return points ? [...rows, Object.assign(points, { rivals: [] })] : rows;
}
