// The lists of videos and of labels.

import { $, element, percent, setText } from "./dom.js";
import { canLabel, label } from "./editing.js";
import { target } from "./layout.js";
import { player } from "./player.js";
import { openVideo, order } from "./session.js";
import { remembering, state, styleOf, tell, update } from "./state.js";

const [findVideo, findLabel] = [$("#find"), $("#label")];
export const contains = (name, wanted) => name.toLowerCase().includes(wanted.trim().toLowerCase());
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
    const { name, reviewed, left_out: isLeftOut } = videos[index];
    const arrived = name === open && button.ariaCurrent !== "true";
    Object.assign(button, {
      hidden: !contains(name, wanted),
      ariaCurrent: String(name === open),
      title: `${name}: ${percent(reviewed)} reviewed${isLeftOut ? ", left out of training" : ""}`,
      className: isLeftOut ? "left-out" : "",
    });
    button.style.setProperty("--share", percent(reviewed));
    if (arrived) button.scrollIntoView({ block: "nearest" });
  });
  setText("#done", `${videos.filter(isReviewed).length} of ${videos.length} done`);
  findVideo.hidden = videos.length < 12;
});

/** Returns what Enter picks: the typed text, as an existing label spells it. Then come the others that fit it. */
function choices(typed) {
  const names = state.status.labels.map(({ name }) => name);
  if (!typed) return names;
  const begins = (name) => name.toLowerCase().startsWith(typed.toLowerCase());
  const first = names.includes(typed) ? typed : (names.find((n) => n.length === typed.length && begins(n)) ?? typed);
  const others = names.filter((name) => name !== first && contains(name, typed));
  return [first, ...others.sort((a, b) => begins(b) - begins(a))];
}

async function choose(name) {
  findLabel.value = "";
  findLabel.blur();
  update();
  const isNew = !state.status.labels.some((known) => known.name === name);
  if (state.draft.duration && (canLabel() || !isNew)) label(name);
  else if (await order("POST", "labels", { label: name })) tell(`Added "${name}". Drag over an action to label it.`);
}

const labelButtons = remembering((labels, typed) => {
  const buttons = choices(typed).map((name, index) => {
    const known = labels.find((other) => other.name === name);
    const key = typed ? (["↵", "Tab"][index] ?? "") : String(known.key ?? "");
    const parts = [swatch(name), named(known ? name : `New label: ${name}`), element("kbd", {}, key)];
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
findLabel.addEventListener("keydown", (event) => {
  const typed = findLabel.value.trim();
  if (!typed || event.isComposing) return;
  if (event.key === "Enter") choose(event.shiftKey ? typed : choices(typed)[0]);
  if (event.key === "Tab" && !event.shiftKey && choices(typed)[1]) {
    event.preventDefault();
    findLabel.value = choices(typed)[1];
    update();
  }
});
