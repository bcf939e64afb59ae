// One video's segments, with their history and the edits that are on their way to the server.

import { ask, Refusal, sleep } from "./api.js";
import { hold, release } from "./held.js";
import { applied, difference } from "./segments.js";
import { complain, update } from "./state.js";

/** The videos opened in this tab, by name. Each goes on saving when another is opened. */
export const drafts = new Map();

export function draftOf(video) {
  if (!drafts.has(video)) drafts.set(video, new Draft(video));
  return drafts.get(video);
}

/** Names the model, and how far its prediction for the open video is. */
export const predictionOf = (status) => `${status.model} ${status.prediction?.state}`;

const inverse = ({ id, remove, add }) => ({ id: crypto.randomUUID(), reverses: id, remove: add, add: remove });

class Draft {
  segments = [];
  predicted = [];
  duration = 0;
  revision = null;
  prediction = null; // `predictionOf` the status with which it was loaded
  done = [];
  undone = [];
  unsaved = [];
  failure = null; // why the first unsaved edit has not been saved
  #sent = 0;

  constructor(video) {
    this.video = video;
  }

  /** Says whether no suggestions are still to come. */
  isPredicted(status) {
    return !status.model || ["done", "failed"].some((end) => this.prediction === `${status.model} ${end}`);
  }

  /** Takes the server's version. Returns false if an edit made it out of date meanwhile. */
  async load() {
    const [sent, wasSaving] = [this.#sent, this.unsaved.length];
    const answer = await ask("GET", "timeline", { video: this.video, history: 1 });
    if (sent !== this.#sent || wasSaving) return false;
    Object.assign(this, answer);
    for (const segment of this.predicted) segment.predicted = true;
    update();
    return true;
  }

  /** Saves the difference between two lists of segments as one step. */
  commit(after, before = this.segments) {
    const edit = { id: crypto.randomUUID(), ...difference(before, after) };
    if (!edit.remove.length && !edit.add.length) return;
    this.done.push(edit);
    this.undone = [];
    this.send(edit);
  }

  undo = () => this.#reverse(this.done, this.undone);
  redo = () => this.#reverse(this.undone, this.done);

  #reverse(from, to) {
    if (!from.length) return null;
    to.push(inverse(from.pop()));
    this.send(to.at(-1));
    return to.at(-1);
  }

  send(edit) {
    this.#sent++;
    this.segments = applied(this.segments, edit);
    hold(this.video, edit);
    if (this.unsaved.push(edit) === 1) this.#save();
    update();
  }

  async #save() {
    while (this.unsaved.length) {
      const [edit] = this.unsaved;
      try {
        const answer = await ask("POST", "timeline", { video: this.video }, edit);
        if (this.unsaved.length === 1) Object.assign(this, answer);
      } catch (error) {
        if (!(error instanceof Refusal)) {
          this.failure = error instanceof TypeError ? "actline review is not running" : error.message;
          update();
          await sleep(1000);
          continue;
        }
        complain(`${this.video}: ${error.message}`);
        [this.done, this.undone] = [this.done, this.undone].map((edits) => edits.filter((other) => other !== edit));
        this.revision = null;
      }
      this.failure = null;
      release(this.unsaved.shift());
      update();
    }
  }
}
