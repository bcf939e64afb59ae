// The video, frame by frame. Frame times come from the file, so a variable frame rate steps as exactly as a fixed one.

import { address, ask, request, sleep } from "./api.js";
import { update } from "./state.js";
import { Stills } from "./stills.js";
import { clamp, EPSILON, lastBefore } from "./time.js";

const video = document.querySelector("video");

class Player {
  times = [];
  duration = 0;
  /** What is keeping the video from playing, as the status of a job; null once it can. */
  obstacle = null;
  /** The video element, or `Stills` in its place. */
  #screen = video;
  #position = 0;
  #source = null;
  #stopAt = Infinity;

  constructor() {
    this.#listenTo(video);
    video.addEventListener("ended", () => this.seek(this.duration));
    video.addEventListener("seeked", () => this.#settle());
    video.addEventListener("error", () => this.#recover());
    // A browser that lacks the codec plays only the sound, without an error.
    video.addEventListener("loadedmetadata", () => (video.videoWidth ? this.#settle() : this.#recover()));
    video.addEventListener("loadeddata", () => video.videoWidth && (this.#use(video), this.#report(null)));
  }

  #listenTo(screen) {
    screen.addEventListener("play", () => this.#follow());
    screen.addEventListener("pause", () => this.#settle());
  }

  /** Changes the screen, and goes on from the same frame. */
  #use(screen) {
    const [old, { playing }, stopAt] = [this.#screen, this, this.#stopAt];
    if (screen === old) return;
    if (old !== video) old.close();
    if (screen !== video) this.#listenTo(screen);
    this.#screen = Object.assign(screen, { playbackRate: video.playbackRate });
    if (playing) this.play(stopAt);
    else this.#settle();
  }

  get showsStills() {
    return this.#screen !== video;
  }

  get playing() {
    return !this.#screen.paused;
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
    if (this.showsStills) this.#screen.currentTime = this.middle; // so that the new rate counts from here
    video.defaultPlaybackRate = video.playbackRate = this.#screen.playbackRate = rate;
  }

  open(name, position = 0) {
    this.pause();
    Object.assign(this, { times: [], duration: 0 });
    this.#position = position;
    this.#load({ video: name });
  }

  seek(time) {
    this.#position = Math.max(time, 0);
    this.#stopAt = Infinity;
    if (this.playing) this.#screen.currentTime = this.middle;
    else this.#settle();
    update();
  }

  step(frames) {
    this.pause();
    if (this.times.length) this.seek(this.startOf(clamp(this.frame + frames, 0, this.times.length - 1)));
  }

  pause() {
    this.#screen.pause();
  }

  play(stopAt = Infinity) {
    if (this.obstacle && !this.showsStills) return;
    if (this.frame === this.times.length - 1) this.seek(0);
    this.#screen.currentTime = this.middle;
    this.#stopAt = stopAt;
    // A pause that comes before the playing starts rejects this; real failures come as error events.
    this.#screen.play().catch(() => {});
  }

  #follow() {
    if (!this.playing) return;
    if (!this.#screen.seeking) this.#position = this.#screen.currentTime;
    if (this.middle >= this.#stopAt || (this.showsStills && this.#position >= this.duration)) {
      const end = this.snap(Math.min(this.#stopAt, this.duration));
      this.pause();
      this.seekBefore(end);
    }
    update();
    requestAnimationFrame(() => this.#follow());
  }

  /** Shows the current frame. Aiming at its middle leaves no doubt which is meant; seeks never pile up. */
  #settle() {
    const screen = this.#screen;
    const idle = !this.playing && !screen.seeking && screen.readyState > 0 && this.times.length;
    const wanted = Math.min(this.middle, (screen.duration ?? Infinity) - 1e-3);
    if (idle && Math.abs(screen.currentTime - wanted) > 1e-4) screen.currentTime = wanted;
    update();
  }

  #report(obstacle) {
    this.obstacle = obstacle;
    update();
  }

  async #load(source) {
    this.#source = source;
    this.#use(video);
    video.removeAttribute("src");
    video.load();
    this.#report({ state: "running", text: "Opening the video", share: null });
    for (; this.#source === source; await sleep(300)) {
      try {
        const job = await ask("GET", "media", source);
        const needsTimes = ["running", "done"].includes(job.state) && (!this.times.length || job.state === "done");
        const frames = needsTimes && (await (await request("GET", "frames", source)).arrayBuffer());
        if (this.#source !== source) return;
        if (frames) this.times = new Float64Array(frames);
        if (job.state === "done" && job.has_pictures) return void (video.src = address("video", source));
        if (this.times.length && !this.showsStills) this.#use(new Stills(job.has_pictures ? source : null));
        this.#report(job.state === "done" ? null : job);
        if (job.state === "done") return;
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
