// The video, frame by frame. Frame times come from the file, so a variable frame rate steps as exactly as a fixed one.

import { address, ask, request, sleep } from "./api.js";
import { update } from "./state.js";
import { clamp, EPSILON, lastBefore } from "./time.js";

const video = document.querySelector("video");

class Player {
  times = [];
  duration = 0;
  /** What is keeping the picture from showing, as the status of a job; null once it shows. */
  obstacle = null;
  #position = 0;
  #source = null;
  #stopAt = Infinity;

  constructor() {
    video.addEventListener("play", () => this.#follow());
    video.addEventListener("ended", () => this.seek(this.duration));
    video.addEventListener("pause", () => this.#settle());
    video.addEventListener("seeked", () => this.#settle());
    video.addEventListener("error", () => this.#recover());
    // A browser that lacks the codec plays only the sound, without an error.
    video.addEventListener("loadedmetadata", () => (video.videoWidth ? this.#settle() : this.#recover()));
    video.addEventListener("loadeddata", () => video.videoWidth && this.#report(null));
  }

  get playing() {
    return !video.paused;
  }

  get frame() {
    return Math.max(lastBefore(this.times, this.#position + EPSILON), 0);
  }

  /** When the frame on the screen begins. */
  get time() {
    return this.times.length ? this.startOf(this.frame) : this.#position;
  }

  /** The middle of the frame on the screen, which is the moment whose label it takes. */
  get middle() {
    return this.times.length ? this.#middleOf(this.frame) : this.#position;
  }

  startOf(frame) {
    return frame <= 0 ? 0 : (this.times[frame] ?? this.duration);
  }

  #middleOf(frame) {
    return (this.times[frame] + Math.max(this.times[frame + 1] ?? this.duration, this.times[frame])) / 2;
  }

  /** Returns the nearest time at which a frame begins or ends. */
  snap(time) {
    if (!this.times.length) return clamp(Math.round(time * 1000) / 1000, 0, this.duration);
    const frame = Math.max(lastBefore(this.times, time), 0);
    return this.startOf(time > this.#middleOf(frame) + EPSILON ? frame + 1 : frame);
  }

  /** Says whether a span is on the screen: it shares time with the current frame, or is too short to have its own. */
  touches({ start, end }) {
    const next = this.times.length ? (this.times[this.frame + 1] ?? Infinity) : this.time + EPSILON;
    return (start < next && (end > this.time + EPSILON || start >= this.time)) || this.snap(start) === this.time;
  }

  /** Shows the last frame before a time. */
  seekBefore(time) {
    this.seek(time - 2 * EPSILON);
  }

  set speed(rate) {
    video.defaultPlaybackRate = video.playbackRate = rate;
  }

  open(name, position = 0) {
    Object.assign(this, { times: [], duration: 0 });
    this.#position = position;
    this.#load({ video: name });
  }

  seek(time) {
    this.#position = Math.max(time, 0);
    this.#stopAt = Infinity;
    if (this.playing) video.currentTime = this.middle;
    else this.#settle();
    update();
  }

  step(frames) {
    video.pause();
    if (this.times.length) this.seek(this.startOf(clamp(this.frame + frames, 0, this.times.length - 1)));
  }

  pause() {
    video.pause();
  }

  play(stopAt = Infinity) {
    if (this.obstacle) return;
    if (this.frame === this.times.length - 1) this.seek(0);
    video.currentTime = this.middle;
    this.#stopAt = stopAt;
    // A pause that comes before the playing starts rejects this; real failures come as error events.
    video.play().catch(() => {});
  }

  #follow() {
    if (!this.playing) return;
    if (!video.seeking) this.#position = video.currentTime;
    if (this.middle >= this.#stopAt) {
      const end = this.snap(this.#stopAt);
      video.pause();
      this.seekBefore(end);
    }
    update();
    requestAnimationFrame(() => this.#follow());
  }

  /** Shows the current frame. Aiming at its middle leaves no doubt which is meant; seeks never pile up. */
  #settle() {
    const idle = !this.playing && !video.seeking && video.readyState > 0 && this.times.length;
    const wanted = Math.min(this.middle, video.duration - 1e-3);
    if (idle && Math.abs(video.currentTime - wanted) > 1e-4) video.currentTime = wanted;
    update();
  }

  #report(obstacle) {
    this.obstacle = obstacle;
    update();
  }

  async #load(source) {
    this.#source = source;
    video.removeAttribute("src");
    video.load();
    this.#report({ state: "running", text: "Opening the video", share: null });
    for (; this.#source === source; await sleep(300)) {
      try {
        const job = await ask("GET", "media", source);
        const frames = job.state === "done" && (await (await request("GET", "frames", source)).arrayBuffer());
        if (this.#source !== source) return;
        if (!frames) this.#report(job);
        if (job.state === "failed") return;
        if (!frames) continue;
        this.times = new Float64Array(frames);
        video.src = address("video", source);
        return;
      } catch {
        // The server is away, which the header says. Try until it is back.
      }
    }
  }

  async #recover() {
    const source = this.#source;
    const reachable = await ask("GET", "media", source).catch(() => false);
    if (source !== this.#source) return;
    if (!reachable) this.#load({ ...source });
    else if (!source.convert) this.#load({ ...source, convert: 1 });
    else this.#report({ state: "failed", text: "This browser can't play H.264 video. Use another browser." });
  }
}

export const player = new Player();
