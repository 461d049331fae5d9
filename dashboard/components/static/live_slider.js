// A slider that reports while it is dragged, with a box for exact values and an optional Play.
import { acknowledge, discardEvents, hasPendingEvents, isChannelIdle, sendEvent } from "./channel.js";
import { appendElement, defineComponent, setText } from "./dom.js";

const TOUCH_THRESHOLD_PX = 8;
const KEY_RELEASE_MS = 600; // arrow keys pressed within this count as one drag
const PLAY = { slowUntil: 8, slowMs: 600, fastMs: 70, pollMs: 5 };
let sliderCount = 0;

class LiveSlider {
  /** @type {Component} */
  component = /** @type {any} */ (null);
  isPressed = false;
  /** @type {number | null} The last value of a drag that has not ended. */
  liveValue = null;
  /** @type {PointerEvent | null} A touch that may turn out to be a scroll. */
  undecidedTouch = null;
  playTimer = 0;
  releaseTimer = 0;

  /** @param {HTMLElement} root */
  constructor(root) {
    const id = `fv-slider-${++sliderCount}`;
    root.className = "fv-slider";
    this.label = appendElement(root, "label", { htmlFor: id });
    const box = (this.box = appendElement(root, "input", { type: "number" }));
    const range = (this.range = appendElement(root, "input", { type: "range", id }));
    this.playButton = appendElement(root, "button", { type: "button" });
    this.note = appendElement(root, "small");

    box.onchange = () => {
      this.stopPlaying();
      if (box.value) this.report(box.valueAsNumber, false);
      else this.showValue();
    };
    // The browser moves the thumb to where a finger lands. If that finger scrolls, it goes back.
    range.oninput = () => (this.undecidedTouch ? this.isPressed || this.showValue() : this.reportThumb());
    range.onpointerdown = range.onkeydown = (/** @type {Event} */ event) => {
      this.isPressed = true;
      this.undecidedTouch = event instanceof PointerEvent && event.pointerType !== "mouse" ? event : null;
      clearTimeout(this.releaseTimer);
    };
    range.onpointermove = ({ x, y }) => {
      const start = this.undecidedTouch;
      if (start && Math.abs(x - start.x) > Math.max(TOUCH_THRESHOLD_PX, Math.abs(y - start.y))) this.acceptTouch();
    };
    range.onpointerup = () => this.undecidedTouch && this.acceptTouch();
    range.onpointercancel = () => this.undecidedTouch && this.showValue();
    range.addEventListener("touchend", () => setTimeout(() => (this.undecidedTouch = null)));
    const release = () => this.playTimer || this.release();
    for (const name of ["pointerup", "pointercancel", "blur"]) range.addEventListener(name, release);
    range.onkeyup = () => {
      clearTimeout(this.releaseTimer);
      this.releaseTimer = setTimeout(release, KEY_RELEASE_MS);
    };
    this.playButton.onclick = () => (this.playTimer ? this.stopPlaying() : this.startPlaying());
  }

  /** @returns {SliderData} */
  get data() {
    return this.component.data;
  }

  /** @param {Component} component */
  update(component) {
    const wasReset = this.component && this.data.reset_count !== component.data.reset_count;
    this.component = component;
    const { label, note, minimum, maximum, step, stops, can_play, sequence } = this.data;
    if (wasReset) {
      this.liveValue = null;
      this.stopPlaying();
      discardEvents(this);
    }
    const limits = { min: minimum, max: maximum, step, disabled: minimum === maximum };
    Object.assign(this.box, limits).setAttribute("aria-label", this.data.box_label);
    Object.assign(this.range, limits, stops.length ? { min: 0, max: stops.length - 1, step: 1 } : {});
    Object.assign(this.playButton, { hidden: !can_play, disabled: limits.disabled });
    this.label.parentElement?.classList.toggle("fv-can-play", can_play);
    setText(this.label, label);
    setText(this.note, note);
    this.showPlayState();
    acknowledge(sequence, "applied");
    if (!hasPendingEvents(this)) this.showValue();
  }

  showValue() {
    if (this.liveValue !== null) return; // the answer to an older value must not move the thumb
    const { value, position, note } = this.data;
    this.box.value = `${value}`;
    this.range.value = `${position}`;
    this.range.setAttribute("aria-valuetext", `${value} ${note}`.trim());
  }

  showPlayState() {
    setText(this.playButton, this.playTimer ? this.data.stop_label : this.data.play_label);
  }

  /** @param {number} value @param {boolean} isLive */
  report(value, isLive) {
    this.box.value = `${value}`;
    this.liveValue = isLive ? value : null;
    sendEvent(this, { value, is_live: isLive }, this);
  }

  reportThumb() {
    this.stopPlaying();
    this.report(this.data.stops[this.range.valueAsNumber] ?? this.range.valueAsNumber, this.isPressed);
  }

  acceptTouch() {
    this.undecidedTouch = null;
    if (this.range.valueAsNumber !== this.data.position) this.reportThumb();
  }

  release() {
    this.isPressed = false;
    if (this.liveValue !== null) this.report(this.liveValue, false);
  }

  startPlaying() {
    const { minimum, maximum, value, stops } = this.data;
    const lastValue = value > minimum ? value : maximum;
    const getFollowing = (after = 0) => Math.min(lastValue, stops.find((stop) => stop > after) ?? after + 1);
    const advance = (/** @type {number} */ next) => {
      if (!isChannelIdle()) return void (this.playTimer = setTimeout(advance, PLAY.pollMs, next));
      this.range.value = `${stops.length ? stops.filter((stop) => stop <= next).length - 1 : next}`;
      this.report(next, true);
      if (next >= Math.min(lastValue, this.data.maximum)) return this.stopPlaying();
      this.playTimer = setTimeout(advance, next < PLAY.slowUntil ? PLAY.slowMs : PLAY.fastMs, getFollowing(next));
    };
    this.playTimer = setTimeout(advance, 0, minimum);
    this.showPlayState();
  }

  stopPlaying() {
    if (!this.playTimer) return;
    clearTimeout(this.playTimer);
    this.playTimer = 0;
    this.showPlayState();
    this.release();
  }

  dispose() {
    clearTimeout(this.playTimer);
    clearTimeout(this.releaseTimer);
    discardEvents(this);
  }
}

export default defineComponent(LiveSlider);
