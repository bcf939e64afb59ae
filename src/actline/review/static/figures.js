// Skeletons from pose files, and the boxes of people who are followed, drawn over the picture or in its place.

import { ask } from "./api.js";
import { $ } from "./dom.js";
import { player } from "./player.js";
import { remembering, state, update } from "./state.js";

const AT_ONCE = 300; // frames
const COLOURS = ["#ffd166", "#4cc596", "#5b9bf3", "#ff6b7d", "#c792ea", "#7fdbff"];
const canvas = $("#figures");

/** The parts of the open video that were asked for, by their first frame. A prediction may bring people. */
const partsOf = remembering(() => new Map());

function partAt(first) {
  const { video, prediction } = state.draft;
  const parts = partsOf(video, prediction);
  if (!parts.has(first) && first < player.times.length) {
    parts.set(first, null);
    const keep = (part) => (parts.set(first, part), update());
    ask("GET", "figures", { video, first }).then(keep, () => setTimeout(() => parts.delete(first), 2000));
  }
  return parts.get(first);
}

const drawFrame = remembering((part, index, width, height) => {
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  if (!part?.frames?.[index]) return;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  const [left, top, right, bottom] = part.bounds;
  const scale = Math.min(width / (right - left), height / (bottom - top));
  const placed = ([x, y]) => [
    width / 2 + (x - (left + right) / 2) * scale,
    height / 2 + (y - (top + bottom) / 2) * scale,
  ];
  part.frames[index].forEach((figure, number) => {
    const points = figure.map((point) => (point.includes(null) ? null : placed(point)));
    const colour = COLOURS[number % COLOURS.length];
    Object.assign(pen, { strokeStyle: colour, fillStyle: colour, lineWidth: 2, font: "13px system-ui, sans-serif" });
    for (const [from, to] of part.lines.map((ends) => ends.map((end) => points[end])))
      if (from && to) pen.stroke(new Path2D(`M${from}L${to}`));
    const found = points.filter(Boolean);
    for (const [x, y] of found) pen.fillRect(x - 2.5, y - 2.5, 5, 5);
    if (found.length && part.subjects.length > 1) pen.fillText(part.subjects[number], found[0][0] + 6, found[0][1] - 6);
  });
});

export function drawFigures() {
  const index = player.frame % AT_ONCE;
  const part = state.draft.duration ? partAt(player.frame - index) : null;
  if (part?.frames && player.playing) partAt(player.frame - index + AT_ONCE);
  drawFrame(part, index, canvas.clientWidth, canvas.clientHeight);
}
