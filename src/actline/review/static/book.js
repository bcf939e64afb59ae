// "All labels": creating, renaming, merging, counting and finding labels across all videos.

import { ask } from "./api.js";
import { $, element, setText } from "./dom.js";
import { drafts } from "./draft.js";
import { contains, swatch } from "./lists.js";
import { BACKGROUND } from "./segments.js";
import { goTo, order } from "./session.js";
import { remembering, state, update } from "./state.js";
import { clock } from "./time.js";

const [book, find] = [$("#book"), $("#book-find")];
const KEYS = [1, 2, 3, 4, 5, 6, 7, 8, 9];

async function change(method, query) {
  const isSaving = [...drafts.values()].some(({ unsaved }) => unsaved.length);
  if (isSaving) return setText("#book-note", "Wait until your edits are saved.");
  setText("#book-note", (await order(method, "labels", query)) ? "" : state.message.text);
}

function rename(label) {
  const to = prompt(`Rename "${label}" in all videos. Another label's name merges the two.`, label)?.trim();
  const merges = to !== label && state.status.labels.some(({ name }) => name === to);
  if (to && (!merges || confirm(`Merge "${label}" into "${to}" in all videos?`))) change("POST", { label, to });
}

async function list(label) {
  const link = (segment) => {
    const text = `${segment.video}, ${clock(segment.start)} to ${clock(segment.end)}`;
    return element("button", { onclick: () => (book.close(), goTo(segment)) }, text);
  };
  $("#book-found").replaceChildren(...(await ask("GET", "labels/segments", { label })).map(link));
}

function row({ name, key }, { videos = 0, segments = 0, seconds = 0 } = {}) {
  const option = (own) => element("option", { selected: own === key }, String(own));
  const onchange = ({ target }) => change("POST", { label: name, key: target.value });
  const keys = element(
    "select",
    { ariaLabel: `Key of ${name}`, onchange },
    ...(key ? KEYS : ["", ...KEYS]).map(option),
  );
  const button = (text, onclick) => element("button", { ariaLabel: `${text} ${name}`, onclick }, text);
  const last = segments ? button("Find", () => list(name)) : button("Remove", () => change("DELETE", { label: name }));
  const cells = [[swatch(name), name], [keys], [String(videos)], [String(segments)], [clock(seconds, 0)]];
  const tools = element(
    "td",
    {},
    button("Rename", () => rename(name)),
    " ",
    last,
  );
  return element("tr", {}, ...cells.map((parts) => element("td", {}, ...parts)), tools);
}

export const paintBook = remembering(async (isOpen, labels, videos, typed) => {
  if (!isOpen) return $("#book-found").replaceChildren();
  $("#book-add").disabled = !typed || labels.some(({ name }) => name === typed);
  const counts = new Map(Object.entries(await ask("GET", "labels").catch(() => ({}))));
  const shown = state.status.labels.filter(({ name }) => name !== BACKGROUND && contains(name, find.value));
  $("#book-rows").replaceChildren(...shown.map((label) => row(label, counts.get(label.name))));
});

find.addEventListener("input", () => update());
$("#book-add").addEventListener("click", () => {
  change("POST", { label: find.value });
  find.value = "";
});
