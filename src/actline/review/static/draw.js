// Drawing the timeline and the overview beneath it. Only what is in view is drawn, and only when it changes.

import { canvas, extent, laneOf, lanes, RULER, segmentsAt, span, SPARE, target, xOf } from "./layout.js";
import { player } from "./player.js";
import { BACKGROUND, isPoint, isSuggested, isUnknown } from "./segments.js";
import { remembering, state, styleOf } from "./state.js";
import { clock, lastBefore } from "./time.js";

export const overview = document.querySelector("#overview");
const playhead = document.querySelector("#playhead");
const theme = getComputedStyle(document.documentElement);
const [PAPER, LINE, INK, QUIET, BAD] = ["paper", "line", "ink", "quiet", "bad"].map((name) =>
  theme.getPropertyValue(`--${name}`),
);
const NOTHING = { colour: "#3a424f", ink: QUIET };
const STEPS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 86400];
const CONFIDENCE = 20; // pixels of the model's lane

const lookOf = (segment) => (segment.label === BACKGROUND ? NOTHING : styleOf(segment.label));

export const showsConfidence = (lane) => lane.model && lane.rowHeight > 2 * CONFIDENCE;

function stripes(pen) {
  const tile = new OffscreenCanvas(10, 10).getContext("2d");
  Object.assign(tile, { strokeStyle: "#12151a66", lineWidth: 3.5 });
  tile.stroke(new Path2D("M-5 5L5-5M-5 15L15-5M5 15L15 5"));
  return pen.createPattern(tile.canvas, "repeat");
}

/** Clears a canvas, and sizes it to the screen's pixels. */
function begin(element, height) {
  const width = element.clientWidth;
  element.style.height = `${height}px`;
  Object.assign(element, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const pen = element.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { font: "12px system-ui, sans-serif", textBaseline: "middle" });
  const fill = (style, ...box) => {
    pen.fillStyle = style;
    pen.fillRect(...box);
  };
  const x = (time) => ((time - state.view.start) / span()) * width;
  /** Returns a span's left edge and width, cut to the canvas and at least a pixel wide. */
  const across = ({ start, end }) => {
    const [left, right] = [Math.round(Math.max(x(start), -4)), Math.round(Math.min(x(end), width + 4))];
    return [left, Math.max(right - left, 1)];
  };
  return { pen, width, fill, x, across, stripes: stripes(pen) };
}

const inView = (row) => {
  const [first, last] = [state.view.start, state.view.end].map((time) => lastBefore(row, time, (s) => s.start));
  return row.slice(Math.max(first, 0), last + 1).filter((segment) => segment.end >= state.view.start);
};

/** Writes as much of a text as there is room for. */
function write(pen, text, style, left, middle, room) {
  if (room < 32) return;
  const [letters, share] = [[...text], (room - 12) / pen.measureText(text).width];
  const shown = share >= 1 ? text : `${letters.slice(0, Math.max(letters.length * share - 1, 1)).join("")}…`;
  pen.fillStyle = style;
  pen.fillText(shown, Math.max(left, 0) + 6, middle, room - 8);
}

function drawRuler({ pen, width, fill, x }) {
  const step = STEPS.find((seconds) => (seconds / span()) * width >= 80) ?? STEPS.at(-1);
  for (let i = Math.floor(state.view.start / step); i * step < state.view.end; i++) {
    const left = Math.round(x(i * step));
    fill(QUIET, left, 10, 1, RULER - 12);
    if (left < width - 50) pen.fillText(clock(i * step, step < 1 ? 1 : 0), left + 5, 13);
  }
  const [first, last] = [state.view.start, state.view.end].map((time) => lastBefore(player.times, time));
  if (last - first < width / 6)
    for (let i = first + 1; i <= last; i++) fill(LINE, Math.round(x(player.times[i])), RULER - 6, 1, 4);
}

function drawSegment({ pen, fill, across, stripes }, segment, top, height, room) {
  const [left, full] = across(segment);
  const [{ colour, ink }, width, middle] = [lookOf(segment), full > 3 ? full - 1 : full, top + height / 2];
  if (isPoint(segment)) {
    pen.fillStyle = colour;
    pen.fill(new Path2D(`M${left} ${middle - 9}l7 9l-7 9l-7-9z`));
    write(pen, segment.label, INK, left + 5, middle, room - 12);
  } else if (isSuggested(segment) && !segment.predicted) {
    fill(`${colour}88`, left, top, width, height);
    if (width > 3) fill(stripes, left, top, width, height);
    write(
      pen,
      isUnknown(segment) ? "not reviewed" : `${segment.label}?`,
      segment.label === BACKGROUND ? QUIET : INK,
      left,
      middle,
      width,
    );
  } else if (segment.label !== BACKGROUND || !segment.predicted) {
    fill(colour, left, top, width, height);
    write(pen, segment.label, ink, left, middle, width);
  }
}

function drawLane(tools, lane) {
  const height = lane.rowHeight - (showsConfidence(lane) ? CONFIDENCE + 2 : lane.rows.length > 1 ? 2 : 0);
  tools.fill(PAPER, 0, lane.top, tools.width, lane.rows.length * lane.rowHeight);
  if (!lane.model) tools.fill(`${PAPER}88`, 0, lane.top + lane.height - SPARE + 2, tools.width, SPARE - 2);
  lane.rows.forEach((row, index) => {
    inView(row).forEach((segment, i, shown) => {
      const room = tools.x(shown[i + 1]?.start ?? state.view.end) - tools.x(segment.start);
      drawSegment(tools, segment, lane.top + index * lane.rowHeight, height, room);
    });
  });
}

function drawConfidence({ fill, across }, lane) {
  for (const segment of inView(lane.rows[0])) {
    const [[left, width], height] = [across(segment), CONFIDENCE * (segment.confidence ?? 0)];
    fill("#566173", left, lane.top + lane.height - height, width > 3 ? width - 1 : width, height);
  }
}

const actionsOf = (some) => JSON.stringify(some.flatMap(({ label }) => (label === BACKGROUND ? [] : label)).sort());

/** Marks, above the model's lane, the time in which the model and the person differ. */
function drawDifferences({ fill, across }, labels, model) {
  const edges = [...labels.rows, ...model.rows].flatMap(inView).flatMap((s) => [s.start, s.end]);
  Float64Array.from(edges)
    .sort()
    .forEach((end, i, cuts) => {
      const middle = (cuts[i - 1] + end) / 2;
      if (!i || end - cuts[i - 1] < 1e-3 || middle > state.draft.duration) return;
      const [guesses, there] = [segmentsAt(model, middle), segmentsAt(labels, middle)];
      const agreed = there.some(isSuggested) || actionsOf(there) === actionsOf(guesses);
      const [left, width] = across({ start: cuts[i - 1], end });
      if (guesses.length && !agreed) fill(BAD, left, model.top - 5, width, 2);
    });
}

function drawTarget({ pen, fill, across }, chosen) {
  const lane = laneOf(chosen.track, Boolean(chosen.predicted));
  if (!lane || chosen.end < state.view.start || chosen.start > state.view.end) return;
  const row = lane.rows.findIndex((segments) => segments.includes(chosen));
  const aimed = chosen.row ?? row;
  const top = lane.top + Math.max(aimed, 0) * lane.rowHeight;
  const height = aimed < 0 ? lane.height - SPARE : aimed < lane.rows.length ? lane.rowHeight : SPARE;
  const [left, width] = isPoint(chosen) && row >= 0 ? [across(chosen)[0] - 10, 20] : across(chosen);
  if (row < 0) fill("#ffffff44", left, top, width, height);
  Object.assign(pen, { strokeStyle: "#fff", lineWidth: 2 });
  pen.setLineDash(row < 0 ? [5, 4] : []);
  pen.strokeRect(left, top + 1, width - 1, height - 2);
}

const drawTimeline = remembering((all, chosen) => {
  const last = all.at(-1);
  const tools = begin(canvas, last.top + last.height);
  drawRuler(tools);
  all.forEach((lane, index) => {
    drawLane(tools, lane);
    if (showsConfidence(lane)) drawConfidence(tools, lane);
    if (lane.model) drawDifferences(tools, all[index - 1], lane);
  });
  if (chosen) drawTarget(tools, chosen);
});

const drawOverview = remembering((lane, view) => {
  const { pen, width, fill } = begin(overview, 20);
  const scale = width / extent();
  fill(PAPER, 0, 0, width, 20);
  for (const segment of lane.rows.flat()) {
    const [top, height] = isSuggested(segment) ? [8, 4] : [4, 12];
    fill(
      lookOf(segment).colour,
      segment.start * scale,
      top,
      Math.max((segment.end - segment.start) * scale, 0.5),
      height,
    );
  }
  const [left, right] = [view.start * scale, view.end * scale];
  fill("#12151aaa", 0, 0, left, 20);
  fill("#12151aaa", right, 0, width - right, 20);
  pen.strokeStyle = QUIET;
  pen.strokeRect(left + 0.5, 0.5, Math.max(right - left - 1, 3), 19);
});

export function draw() {
  const ready = Boolean(state.draft?.duration);
  canvas.parentElement.style.visibility = overview.style.visibility = ready ? "" : "hidden";
  if (!ready) return;
  const surroundings = [state.status.labels, canvas.clientWidth, devicePixelRatio];
  drawTimeline(lanes(), target(), state.view, player.times, ...surroundings);
  drawOverview(laneOf(state.track) ?? lanes()[0], state.view, ...surroundings);
  playhead.style.translate = `${xOf(player.time)}px`;
}
