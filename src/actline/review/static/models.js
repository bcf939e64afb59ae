// "Models": how the last training ended, the versions to switch between, and leaving a video out of training.

import { $, element, setText } from "./dom.js";
import { isBusy, order } from "./session.js";
import { remembering, state } from "./state.js";

const ENDINGS = { done: "The last training", failed: "The last training failed", cancelled: "Training was cancelled" };

const paintVersions = remembering((versions, isTraining) => {
  const choice = ({ name, current, text }, number) => {
    const onchange = () => order("POST", "version", { number });
    const input = element("input", {
      type: "radio",
      name: "version",
      checked: current,
      disabled: isTraining,
      onchange,
    });
    return element("label", {}, input, element("b", {}, name), element("small", {}, text));
  };
  $("#versions").replaceChildren(...(versions.length ? versions.map(choice) : ["There is no model yet."]));
});

const paintNotices = remembering((training, notices) => {
  const all = [...(training?.notices ?? []), ...notices];
  $("#notices").replaceChildren(...all.map((text) => element("li", {}, text)));
  const trouble = training?.state in ENDINGS && training.state !== "done" ? ENDINGS[training.state] : "";
  setText("#outcome", trouble || (all.length ? `${all.length} ${all.length > 1 ? "notices" : "notice"}` : ""));
  setText("#ending", training?.state in ENDINGS ? `${ENDINGS[training.state]}: ${training.text}` : "");
  $("#outcome").hidden = !trouble && !all.length;
  $("#outcome").classList.toggle("failing", training?.state === "failed");
});

export function paintModels() {
  const { status, draft } = state;
  paintVersions(status.versions, isBusy(status.training));
  paintNotices(status.training, status.notices);
  paintLeftOut(status.videos, draft.video);
}

const paintLeftOut = remembering((videos, open) => {
  $("#left-out").checked = videos.find(({ name }) => name === open).left_out;
});

$("#left-out").addEventListener("change", ({ target }) => {
  order(target.checked ? "POST" : "DELETE", "left-out", { video: state.draft.video });
  target.blur();
});
