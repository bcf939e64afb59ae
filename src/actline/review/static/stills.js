// Stands in for the video element where there is nothing to play: a clock, and a picture at a time if there are any.

import { address } from "./api.js";
import { $, element } from "./dom.js";

export class Stills extends EventTarget {
  paused = true;
  seeking = false;
  readyState = 1;
  playbackRate = 1;
  #picture = element("img", { alt: "", onload: () => this.#show(), onerror: () => this.#show() });
  #from = 0;
  #since = 0;

  /** `source` is the query for a video's pictures, or null for a pose file. */
  constructor(source) {
    super();
    this.source = source;
    if (source) $("#still").replaceChildren(this.#picture);
  }

  get currentTime() {
    return this.#from + (this.paused ? 0 : ((performance.now() - this.#since) / 1000) * this.playbackRate);
  }

  set currentTime(time) {
    [this.#from, this.#since] = [time, performance.now()];
    this.#show();
  }

  async play() {
    this.#turn(false, "play");
  }

  pause() {
    this.#turn(true, "pause");
  }

  close() {
    this.paused = true;
    this.#picture.remove();
  }

  #turn(paused, event) {
    if (paused === this.paused) return;
    const time = this.currentTime;
    this.paused = paused;
    this.currentTime = time;
    this.dispatchEvent(new Event(event));
  }

  /** Asks for the next picture only when the last has come. */
  #show() {
    const picture = this.#picture;
    const wanted = picture.isConnected && address("still", { ...this.source, time: this.currentTime });
    if (wanted && picture.complete && picture.getAttribute("src") !== wanted) picture.src = wanted;
  }
}
