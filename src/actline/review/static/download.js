// "Export": the labels of all videos and their summary, as one download.

import { request, sleep } from "./api.js";
import { $, element, setText } from "./dom.js";
import { drafts } from "./draft.js";
import { remembering } from "./state.js";

export const paintFormats = remembering((formats) => {
  $("#format").replaceChildren(...formats.map(({ name, title }) => element("option", { value: name }, title)));
});

/** Waits for the edits to be saved and the videos to be predicted. Returns null if the dialog is closed meanwhile. */
async function archive(query) {
  for (; $("#download").open; await sleep(500)) {
    setText("#download-note", "Saving your edits first.");
    if ([...drafts.values()].some(({ unsaved }) => unsaved.length)) continue;
    const response = await request("GET", "export", query);
    if (response.status === 200) return response.blob();
    setText("#download-note", await response.text());
  }
  return null;
}

$("#download-start").addEventListener("click", async ({ target }) => {
  target.disabled = true;
  try {
    const blob = await archive({ format: $("#format").value, ...($("#guesses").checked && { guesses: 1 }) });
    if (blob) element("a", { href: URL.createObjectURL(blob), download: "labels.zip" }).click();
    setText("#download-note", "");
    $("#download").close();
  } catch (error) {
    setText("#download-note", error.message);
  }
  target.disabled = false;
});
