// The lists of videos and of labels.

import { labelOfDigit } from "./actions.js";
import { $, element, percent, setText } from "./dom.js";
import { label } from "./editing.js";
import { target } from "./layout.js";
import { player } from "./player.js";
import { openVideo } from "./session.js";
import { remembering, state, styleOf, update } from "./state.js";

const [findVideo, findLabel] = [$("#find"), $("#label")];
const contains = (name, wanted) => name.toLowerCase().includes(wanted.trim().toLowerCase());
const isReviewed = ({ reviewed }) => reviewed > 1 - 1e-6;
const named = (name) => element("span", { className: "name" }, name);

export const swatch = (name) => element("i", { className: "swatch", style: { background: styleOf(name).colour } });

// Buttons are made once and then updated: one that is replaced between press and release loses its click.
const videoButtons = remembering((names) => {
  const buttons = JSON.parse(names).map((name) =>
    element("button", { onclick: () => openVideo(name) }, element("i", { className: "ring" }), named(name)),
  );
  $("#videos").replaceChildren(...buttons);
  return buttons;
});

const paintVideos = remembering((videos, open, wanted) => {
  videoButtons(JSON.stringify(videos.map(({ name }) => name))).forEach((button, index) => {
    const { name, reviewed } = videos[index];
    const arrived = name === open && button.ariaCurrent !== "true";
    Object.assign(button, {
      hidden: !contains(name, wanted),
      ariaCurrent: String(name === open),
      title: `${name}: ${percent(reviewed)} reviewed`,
    });
    button.style.setProperty("--share", percent(reviewed));
    if (arrived) button.scrollIntoView({ block: "nearest" });
  });
  setText("#done", `${videos.filter(isReviewed).length} of ${videos.length} done`);
  findVideo.hidden = videos.length < 12;
});

/** Returns the labels that fit what was typed, best first. The typed text comes last if it is new. */
function choices(typed) {
  const names = state.status.labels.map(({ name }) => name);
  const rank = (name) => (name === typed ? 0 : name.toLowerCase().startsWith(typed.toLowerCase()) ? 1 : 2);
  const fitting = names.filter((name) => contains(name, typed)).sort((a, b) => rank(a) - rank(b));
  return !typed || names.includes(typed) ? fitting : [...fitting, typed];
}

function choose(name) {
  findLabel.value = "";
  findLabel.blur();
  if (state.draft.duration) label(name);
  update();
}

const labelButtons = remembering((labels, typed) => {
  const digits = new Map(Array.from({ length: 10 }, (_, digit) => [labelOfDigit(digit), String(digit)]));
  const buttons = choices(typed).map((name, index) => {
    const isNew = !labels.some((known) => known.name === name);
    const key = !typed ? (digits.get(name) ?? "") : index === 0 ? "↵" : isNew ? "Shift ↵" : "";
    const parts = [swatch(name), named(isNew ? `New label: ${name}` : name), element("kbd", {}, key)];
    return element("button", { value: name, title: name, onclick: () => choose(name) }, ...parts);
  });
  $("#labels").replaceChildren(...buttons);
  return buttons;
});

const markLabel = remembering((buttons, current) => {
  for (const button of buttons) button.ariaCurrent = String(button.value === current);
});

export function paintLists() {
  paintVideos(state.status.videos, state.draft.video, findVideo.value);
  markLabel(labelButtons(state.status.labels, findLabel.value.trim()), state.draft.duration ? target()?.label : null);
}

for (const input of [findVideo, findLabel]) {
  input.addEventListener("input", () => update());
  input.addEventListener("keydown", ({ key }) => key === "Escape" && ((input.value = ""), input.blur(), update()));
}

findLabel.addEventListener("focus", () => player.pause());
findLabel.addEventListener("keydown", ({ key, shiftKey, isComposing }) => {
  const typed = findLabel.value.trim();
  if (key === "Enter" && typed && !isComposing) choose(shiftKey ? typed : choices(typed)[0]);
});
