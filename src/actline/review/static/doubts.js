// N: the way through the suggestions of all videos, from those that would teach the model most.

import { drafts } from "./draft.js";
import { visit } from "./editing.js";
import { isSuggested, isUnknown, keyOf } from "./segments.js";
import { goTo } from "./session.js";
import { state, tell } from "./state.js";

const visited = new Set();
const nameOf = (doubt) => doubt.video + keyOf(doubt);

/** Returns the server's list without what has been dealt with since, and then the open video's other suggestions. */
function doubts() {
  const { video, segments } = state.draft;
  const here = segments.filter((s) => isSuggested(s) && !isUnknown(s)).map((s) => ({ ...s, video }));
  const open = new Set(here.map(nameOf));
  const holds = (doubt) => (doubt.video === video ? open.has(nameOf(doubt)) : !drafts.get(doubt.video)?.unsaved.length);
  return [...state.doubts.filter(holds), ...here.sort((a, b) => a.confidence - b.confidence)];
}

export function nextDoubt() {
  const all = doubts();
  if (!all.length) return tell(state.status.unpredicted ? "The model is still predicting." : "No suggestion is left.");
  if (all.every((doubt) => visited.has(nameOf(doubt)))) visited.clear();
  const next = all.find((doubt) => !visited.has(nameOf(doubt)));
  visited.add(nameOf(next));
  if (next.video === state.draft.video) visit(next);
  else goTo(next);
}
