import "./pointer.js";
import { draw } from "./draw.js";
import { canvas, show, span } from "./layout.js";
import { paintLists } from "./lists.js";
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
  if (state.draft.duration) keepInView(player.time);
  paintLists();
  paintPanels();
  draw();
});
new ResizeObserver(() => update()).observe(canvas.parentElement);
start();
