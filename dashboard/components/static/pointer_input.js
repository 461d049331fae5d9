// Reports clicks and drags on a chart in the chart's own units. Python decides what they mean.
import { sendEvent } from "./channel.js";
import { appendElement } from "./dom.js";
import { getScales, isOnPlotlyControls } from "./plotly_hooks.js";

/** @typedef {{ x: number, y: number }} Pixel From the chart's top left corner. */

// In pixels: how near a handle must be, and how far a press may move and still be a click.
const MOUSE = { hitRadius: 10, dragThreshold: 4 };
const TOUCH = { hitRadius: 22, dragThreshold: 10 };
const LONG_PRESS_MS = 300; // a finger that moves sooner is scrolling
const DOUBLE_CLICK = { ms: 500, px: 12 };
const SCROLL_MOMENTUM_MS = 100;
/** @type {Record<string, number[]>} */
const KEY_STEPS = { ArrowLeft: [-8, 0], ArrowRight: [8, 0], ArrowUp: [0, -8], ArrowDown: [0, 8] };
// A drag changes these texts, and one line more or less would move the chart under the pointer.
const TEXT_BLOCKS = ["figcaption", ".fv-legend", ...["conclusion", "cards", "side", "footer"].map((key) => `[class*="st-key-fv_${key}"]`)].join();

const getDistance = (/** @type {Pixel} */ a, /** @type {Pixel} */ b) => Math.hypot(a.x - b.x, a.y - b.y);
let lastDragId = Date.now();
let lastPress = { timeStamp: -Infinity, x: 0, y: 0 };
let lastScrollTime = -Infinity;
/** @type {"single" | "double" | "dismiss"} A press that closes a menu or stops a scroll is not a click. */
let pressKind = "single";

addEventListener("scroll", (event) => (lastScrollTime = event.timeStamp), true);
addEventListener("pointerdown", (press) => {
  const isDouble = press.timeStamp - lastPress.timeStamp < DOUBLE_CLICK.ms && getDistance(press, lastPress) < DOUBLE_CLICK.px;
  const stopsScroll = press.pointerType === "touch" && press.timeStamp - lastScrollTime < SCROLL_MOMENTUM_MS;
  pressKind = stopsScroll || document.querySelector('[aria-haspopup][aria-expanded="true"]') ? "dismiss" : isDouble ? "double" : "single";
  lastPress = press;
}, true);

/** Each height holds until its animation is canceled. @param {Element} area */
function lockTextHeights(area) {
  const blocks = [...(area.closest('[class*="st-key-fv_lesson"]')?.querySelectorAll(TEXT_BLOCKS) ?? [])];
  const heights = blocks.map((block) => getComputedStyle(block).height);
  return blocks.map((block, index) => block.animate({ minHeight: heights[index], maxHeight: heights[index], overflowY: "hidden" }, { fill: "forwards" }));
}

export class PointerInput {
  /** @type {{ handle: Handle, id: number, isByKeyboard: boolean, heightLocks: Animation[], pivot?: Pixel, payload?: Record<string, unknown> } | null} */
  drag = null;
  /** @type {Pixel | null} */
  keyboardCursor = null;

  /** @param {import("./plot.js").Plot} plot */
  constructor(plot) {
    const { area, frame } = (this.plot = plot);
    this.marker = appendElement(frame, "div", { className: "fv-drag-marker", hidden: true });
    this.guide = appendElement(frame, "div", { className: "fv-drag-guide", hidden: true });
    area.addEventListener("pointerdown", (press) => plot.rendered && this.handlePress(press), true);
    area.addEventListener("keydown", (event) => plot.rendered && event.target === area && this.handleKey(event));
    area.addEventListener("keyup", (event) => {
      if (event.key !== "Shift" || !this.drag?.isByKeyboard) return;
      this.endDrag();
      if (this.keyboardCursor) this.showMarker(this.keyboardCursor);
    });
    area.addEventListener("blur", () => this.endDrag());
    area.addEventListener("pointermove", (event) => {
      area.classList.toggle("fv-can-drag", Boolean(plot.rendered && this.findHandle(this.getPixel(event), MOUSE.hitRadius)?.drag));
    });
    // Plotly would take every swipe for a zoom.
    area.addEventListener("touchstart", (event) => event.stopPropagation(), { capture: true, passive: true });
    const blockWhileDragging = (/** @type {Event} */ event) => {
      if (!this.drag) return;
      event.stopPropagation();
      event.preventDefault();
    };
    for (const name of ["mousedown", "touchmove", "contextmenu"]) area.addEventListener(name, blockWhileDragging, { capture: true, passive: false });
  }

  /** @param {PointerEvent} press */
  handlePress(press) {
    this.endDrag();
    const start = this.getPixel(press);
    if (press.button || !press.isPrimary || isOnPlotlyControls(press) || getDistance(start, this.clampToAxes(start))) return;
    const { click, handles } = this.plot.chart;
    if (pressKind === "double" && !click && !handles.some((each) => each.click)) this.plot.resetZoom();
    if (pressKind !== "single") return;
    const isTouch = press.pointerType !== "mouse";
    const { hitRadius, dragThreshold } = isTouch ? TOUCH : MOUSE;
    const handle = this.findHandle(start, hitRadius);
    if (!isTouch) this.startDrag(handle);
    const longPressTimer = isTouch ? setTimeout(() => this.startDrag(handle), LONG_PRESS_MS) : 0;
    const listeners = new AbortController();
    let hasMoved = false;
    const handleMove = (/** @type {PointerEvent} */ event) => {
      hasMoved ||= event.isPrimary && getDistance(this.getPixel(event), start) > dragThreshold;
      if (!hasMoved || !event.isPrimary) return;
      clearTimeout(longPressTimer);
      this.moveDrag(this.getPixel(event));
    };
    const handleRelease = (/** @type {PointerEvent} */ event) => {
      listeners.abort();
      clearTimeout(longPressTimer);
      this.endDrag();
      if (!hasMoved && event.type === "pointerup") this.reportClick(start, hitRadius);
    };
    addEventListener("pointermove", handleMove, { signal: listeners.signal });
    for (const name of /** @type {const} */ (["pointerup", "pointercancel"])) addEventListener(name, handleRelease, { signal: listeners.signal });
  }

  /** @param {KeyboardEvent} event */
  handleKey(event) {
    const { area, chart } = this.plot;
    const step = KEY_STEPS[event.key];
    if (area.tabIndex < 0 || !(step || [" ", "Enter"].includes(event.key))) return;
    event.preventDefault();
    event.stopPropagation(); // arrow keys are the course's shortcuts too
    let cursor = this.clampToAxes(this.keyboardCursor ?? { x: area.clientWidth / 2, y: area.clientHeight / 2 });
    const handle = this.findHandle(cursor, MOUSE.hitRadius);
    if (!step || !event.shiftKey) this.endDrag();
    else if (!this.drag) this.startDrag(handle, true);
    if (step) cursor = this.clampToAxes({ x: cursor.x + step[0], y: cursor.y + step[1] });
    else if (event.key === " ") {
      const visible = chart.handles.filter((each) => !getDistance(this.toPixel(each), this.clampToAxes(this.toPixel(each))));
      const next = visible[(visible.findIndex((each) => each === handle) + 1) % visible.length];
      if (next) cursor = this.toPixel(next);
    } else if (!event.repeat) this.reportClick(cursor, MOUSE.hitRadius);
    this.keyboardCursor = cursor;
    if (this.drag) this.moveDrag(cursor);
    else this.showMarker(cursor);
  }

  /** @param {Pixel} pixel @param {number} hitRadius */
  reportClick(pixel, hitRadius) {
    const handle = this.findHandle(pixel, hitRadius);
    const name = handle ? handle.click : this.plot.chart.click;
    const corner = this.toData({ x: pixel.x + hitRadius, y: pixel.y - hitRadius });
    if (name) sendEvent(this.plot.owner, { name, handle: handle?.id, ...this.toData(pixel), hit_corner: [corner.x, corner.y] });
  }

  /** A line's handle moves only vertically, about the other handle. @param {Handle | undefined} handle */
  startDrag(handle, isByKeyboard = false) {
    if (!handle?.drag) return;
    const other = this.plot.chart.handles.find((each) => each !== handle && each.on_line && handle.on_line);
    this.drag = { handle, id: ++lastDragId, isByKeyboard, heightLocks: lockTextHeights(this.plot.area), pivot: other && this.toPixel(other) };
    this.showMarker(this.toPixel(handle), this.drag.pivot);
  }

  /** @param {Pixel} pixel */
  moveDrag({ x, y }) {
    if (!this.drag) return;
    const { handle, id, pivot } = this.drag;
    const position = this.clampToAxes({ x: pivot ? this.toPixel(handle).x : x, y });
    this.showMarker(position, pivot);
    this.drag.payload = { name: handle.drag, handle: handle.id, drag_id: id, ...this.toData(position) };
    sendEvent(this.plot.owner, { ...this.drag.payload, is_live: true }, id);
  }

  endDrag() {
    if (this.drag?.payload) sendEvent(this.plot.owner, this.drag.payload, this.drag.id);
    this.drag?.heightLocks.forEach((lock) => lock.cancel());
    this.drag = null;
    this.marker.hidden = this.guide.hidden = true;
  }

  /** It follows the pointer at once, while the figure waits for Python. @param {Pixel} position @param {Pixel} [pivot] */
  showMarker(position, pivot) {
    this.marker.hidden = false;
    this.marker.style.translate = `${position.x}px ${position.y}px`;
    this.guide.hidden = !pivot;
    if (!pivot) return;
    this.guide.style.translate = `${pivot.x}px ${pivot.y}px`;
    this.guide.style.width = `${getDistance(position, pivot)}px`;
    this.guide.style.rotate = `${Math.atan2(position.y - pivot.y, position.x - pivot.x)}rad`;
  }

  /** @param {Pixel} pixel @param {number} hitRadius @returns {Handle | undefined} */
  findHandle(pixel, hitRadius) {
    const measure = (/** @type {Handle} */ handle) => getDistance(this.toPixel(handle), pixel);
    return this.plot.chart.handles.filter((handle) => measure(handle) <= hitRadius).sort((a, b) => measure(a) - measure(b))[0];
  }

  /** @param {PointerEvent} event */
  getPixel(event) {
    const { left, top } = this.plot.area.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top };
  }

  /** @param {Pixel} pixel */
  clampToAxes(pixel) {
    const { x, y } = getScales(this.plot.area);
    return { x: x.clamp(pixel.x), y: y.clamp(pixel.y) };
  }

  /** @param {Pixel} pixel */
  toData(pixel) {
    const { x, y } = getScales(this.plot.area);
    return { x: x.toValue(pixel.x), y: y.toValue(pixel.y) };
  }

  /** @param {Handle} handle */
  toPixel(handle) {
    const { x, y } = getScales(this.plot.area);
    return { x: x.toPixel(handle.x), y: y.toPixel(handle.y) };
  }
}
