import "./pointer.js";
import { paintBook } from "./book.js";
import { $ } from "./dom.js";
import { paintFormats } from "./download.js";
import { draw } from "./draw.js";
import { drawFigures } from "./figures.js";
import { canvas, laneOf, lanes, show, span } from "./layout.js";
import { paintLists } from "./lists.js";
import { paintModels } from "./models.js";
import { paintPanels } from "./panels.js";
import { player } from "./player.js";
import { start } from "./session.js";
import { onUpdate, remembering, state, update } from "./state.js";

/** Turns the page when the playhead moves out of view. Scrolling away from a playhead that stands still is left alone. */
const keepInView = remembering((time) => {
  const hidden = time < state.view.start || time > state.view.end;
  if (hidden && !state.preview && !state.range) show(time - span() * (player.playing ? 0.1 : 0.5));
});

onUpdate(() => {
  const { status, draft, selected } = state;
  if (!draft) return;
  if (draft.duration) keepInView(player.time);
  if (draft.duration && !laneOf(state.track)) state.track = lanes()[0].track;
  if (selected && player.playing && !player.touches(selected)) state.selected = null;
  paintLists();
  paintPanels();
  paintModels();
  paintFormats(status.formats);
  paintBook($("#book").open, status.labels, status.videos, $("#book-find").value.trim());
  draw();
  drawFigures();
});
new ResizeObserver(() => update()).observe(canvas.parentElement);
start();
