// One video's segments, with their history and the edits that are on their way to the server.

import { ask, Refusal, sleep } from "./api.js";
import { applied, difference } from "./segments.js";
import { complain, update } from "./state.js";

/** The videos opened in this tab, by name. Each keeps its history and goes on saving when another is opened. */
export const drafts = new Map();

const inverse = ({ remove, add }) => ({ remove: add, add: remove });

export class Draft {
  segments = [];
  predicted = [];
  duration = 0;
  revision = null;
  done = [];
  undone = [];
  unsaved = [];
  failure = null; // why the first unsaved edit has not been saved
  #sent = 0;

  constructor(video) {
    this.video = video;
  }

  /** Takes the server's version. Returns false if an edit made it out of date meanwhile. */
  async load() {
    const sent = this.#sent;
    const answer = await ask("GET", "timeline", { video: this.video });
    if (sent !== this.#sent || this.unsaved.length) return false;
    Object.assign(this, answer);
    for (const segment of this.predicted) segment.predicted = true;
    update();
    return true;
  }

  /** Saves the difference between two lists of segments as one step. */
  commit(after, before = this.segments) {
    const edit = difference(before, after);
    if (!edit.remove.length && !edit.add.length) return;
    this.done.push(edit);
    this.undone = [];
    this.#send(edit);
  }

  undo = () => this.#reverse(this.done, this.undone);
  redo = () => this.#reverse(this.undone, this.done);

  #reverse(from, to) {
    if (!from.length) return null;
    to.push(inverse(from.pop()));
    this.#send(to.at(-1));
    return to.at(-1);
  }

  #send(edit) {
    this.#sent++;
    this.segments = applied(this.segments, edit);
    if (this.unsaved.push(edit) === 1) this.#save();
    update();
  }

  async #save() {
    while (this.unsaved.length) {
      const [edit] = this.unsaved;
      try {
        const answer = await ask(
          "POST",
          "timeline",
          { video: this.video },
          { ...edit, repeated: this.failure !== null },
        );
        if (this.unsaved.length === 1) Object.assign(this, answer);
      } catch (error) {
        if (!(error instanceof Refusal)) {
          this.failure = error instanceof TypeError ? "actline review is not running" : error.message;
          update();
          await sleep(1000);
          continue;
        }
        complain(error.message);
        [this.done, this.undone] = [this.done, this.undone].map((edits) => edits.filter((other) => other !== edit));
        this.revision = null;
      }
      this.failure = null;
      this.unsaved.shift();
      update();
    }
  }
}
