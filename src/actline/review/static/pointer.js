// The mouse on the timeline: seeking, selecting, marking, dragging and zooming.

import { overview } from "./draw.js";
import { canvas, covering, extent, lanes, rivalsOf, selection, show, span, timeAt, xOf, zoom } from "./layout.js";
import { player } from "./player.js";
import { BACKGROUND, isOwnAction, isPoint, isSuggested, own, place, resize } from "./segments.js";
import { state, update } from "./state.js";
import { clamp, clock, lastBefore } from "./time.js";

// Pixels.
const [GRIP, STILL] = [6, 3];

/** Returns the lane, segment and edge under the pointer. */
function hit({ offsetX: x, offsetY: y }) {
  const lane = lanes().find(({ top, height }) => y >= top && y < top + height);
  if (!lane) return {};
  const number = Math.floor((y - lane.top) / lane.rowHeight);
  const row = lane.rows[number] ?? [];
  const index = lastBefore(row, timeAt(x), (s) => s.start);
  const near = lane.model ? [] : row.slice(Math.max(index - 1, 0), index + 2);
  const distance = (time) => Math.abs(xOf(time) - x);
  const [point] = near
    .filter((s) => isPoint(s) && distance(s.start) <= 8)
    .sort((a, b) => distance(a.start) - distance(b.start));
  if (point) return { lane, number, segment: point };

  // Dragging an edge accepts its segment. So of two that meet, take the selected one, then the person's.
  const under = covering(row, timeAt(x));
  const claim = (s) => 4 * (s === selection()) + 2 * !isSuggested(s) + (s === under);
  const grip = under ? Math.min(GRIP, (xOf(under.end) - xOf(under.start)) / 3) : GRIP;
  const [handle] = near
    .filter((s) => !isPoint(s) && !(isSuggested(s) && s.label === BACKGROUND))
    .flatMap((segment) => ["start", "end"].map((edge) => ({ segment, edge })))
    .filter(({ segment, edge }) => distance(segment[edge]) <= grip)
    .sort((a, b) => claim(b.segment) - claim(a.segment));
  return { lane, number, segment: under, ...handle, under };
}

const movable = (segment) => segment && !segment.predicted && isOwnAction(segment);

/** Returns what a drag from here does with the time under the pointer. */
function gesture(down, { lane, number, segment, edge }) {
  const [from, before] = [timeAt(down.offsetX), state.draft.segments];
  if (!lane || lane.model) return (time) => player.seek(clamp(time, 0, player.duration));
  const rivals = segment ? rivalsOf(segment) : [];
  if (edge && !down.shiftKey) {
    return (time, { altKey }) => {
      const next = own(segment, { [edge]: player.snap(time) });
      if (next.end <= next.start) return;
      update({ preview: resize(before, segment, next, edge, rivals, altKey), selected: next });
      if (edge === "start") player.seek(next.start);
      else player.seekBefore(next.end);
    };
  }
  if (movable(segment) && !down.shiftKey) {
    return (time, { altKey }) => {
      const length = segment.end - segment.start;
      const start = player.snap(clamp(segment.start + time - from, 0, extent() - length));
      const end = length && player.snap(start + length) > start ? player.snap(start + length) : start + length;
      const next = own(segment, { start, end });
      const yielding = altKey ? rivals.filter((s) => !isOwnAction(s)) : rivals;
      update({ preview: place(before, [segment], next, yielding), selected: next });
      player.seek(start);
    };
  }
  return (time, { altKey }) => {
    const row = altKey ? lane.rows.length : number;
    const [start, end] = [player.snap(Math.min(from, time)), player.snap(Math.max(from, time))];
    update({ range: start < end ? { start, end, track: lane.track, row } : null, selected: null });
    if (time < from) player.seek(start);
    else player.seekBefore(end);
  };
}

/** Calls `move` with the pointer's x in an element until the button is let go, and then `finish`. */
function follow(element, down, move, finish = () => {}) {
  const stop = new AbortController();
  element.setPointerCapture(down.pointerId);
  element.addEventListener("pointermove", (event) => move(event.offsetX, event), stop);
  for (const type of ["pointerup", "pointercancel"]) {
    element.addEventListener(type, () => (stop.abort(), finish(type === "pointerup")), stop);
  }
}

canvas.addEventListener("pointerdown", (down) => {
  if (down.button !== 0) return;
  const [found, { draft }] = [hit(down), state];
  const [drag, before] = [gesture(down, found), draft.segments];
  let dragged = false;
  if (found.lane) update({ track: found.lane.track, range: null, mark: null });
  const move = (x, event) => {
    dragged ||= Math.abs(x - down.offsetX) > STILL;
    if (!dragged) return;
    player.pause();
    drag(timeAt(x), event);
  };
  follow(canvas, down, move, (released) => {
    if (state.preview && released) draft.commit(state.preview, before);
    update({ preview: null });
    if (dragged) return;
    const clicked = found.under ?? found.segment;
    if (found.lane) update({ selected: clicked });
    player.seek(clicked && isPoint(clicked) ? clicked.start : timeAt(down.offsetX));
  });
});

canvas.addEventListener("pointermove", (event) => {
  if (event.buttons) return;
  const { lane, number, segment, edge } = hit(event);
  canvas.style.cursor = !lane || lane.model ? "pointer" : edge ? "col-resize" : movable(segment) ? "grab" : "crosshair";
  const hint = lane && number >= lane.rows.length ? "Drag here to add an action beside the others" : "";
  canvas.title = segment ? `${segment.label}\n${clock(segment.start)} to ${clock(segment.end)}` : hint;
});

function wheel(event) {
  event.preventDefault();
  const [x, y] = [event.deltaX, event.deltaY].map((delta) => delta * (event.deltaMode ? 30 : 1));
  if (event.shiftKey || Math.abs(x) > Math.abs(y)) show(state.view.start + ((x || y) / canvas.clientWidth) * span());
  else zoom(Math.exp(y * (event.ctrlKey ? 0.01 : 0.002)), timeAt(event.offsetX));
}
canvas.addEventListener("wheel", wheel, { passive: false });

overview.addEventListener("pointerdown", (down) => {
  const centre = (x) => show((x / overview.clientWidth) * extent() - span() / 2);
  centre(down.offsetX);
  follow(overview, down, centre);
});
