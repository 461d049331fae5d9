// Draws one figure in place, so that nothing flashes and the zoom is kept.
import { appendElement, setText } from "./dom.js";
import { Legend } from "./legend.js";
import { limitToOneMarker, moveTraces, stampMarkers } from "./plotly_hooks.js";
import { PointerInput } from "./pointer_input.js";

const NARROW_PX = 420; // Plotly wraps no text, so figures mark line breaks for a narrow chart
const CONFIG = {
  displaylogo: false,
  showSendToCloud: false,
  showTips: false,
  doubleClick: false, // PointerInput knows whether clicks on this chart mean something else
  modeBarButtons: [["pan2d", "zoom2d", "resetScale2d"]],
  ...(matchMedia("(pointer: coarse)").matches && { displayModeBar: false }),
};

export class Plot {
  /** @type {Chart} */
  chart = /** @type {any} */ (null);
  /** @type {{ style: string, data: [string, string][], overlays: string } | null} */
  rendered = null;
  zoomRevision = 0;

  /** @param {ChartsOwner} owner */
  constructor(owner) {
    this.owner = owner;
    this.root = appendElement(owner.grid, "figure");
    const caption = appendElement(this.root, "figcaption");
    this.title = appendElement(caption, "b");
    this.note = appendElement(caption, "span");
    this.touchHint = appendElement(caption, "span", { className: "fv-touch-hint" });
    this.frame = appendElement(this.root, "div", { className: "fv-frame" });
    /** @type {PlotlyElement} */
    this.area = appendElement(this.frame, "div");
    this.area.setAttribute("role", "group");
    this.legend = new Legend(this.root);
    this.input = new PointerInput(this);
    owner.resizeObserver.observe(this.area);
  }

  /** @param {Chart} chart @param {Theme} theme */
  describe(chart, theme) {
    this.chart = chart;
    setText(this.title, chart.title);
    setText(this.note, chart.note);
    setText(this.touchHint, chart.touch_hint);
    this.legend.update(chart.legend, theme);
    if (this.root.className !== chart.size) this.root.className = chart.size;
    this.area.tabIndex = chart.click || chart.handles.length ? 0 : -1;
    this.area.setAttribute("aria-label", chart.alt);
  }

  /** Each trace and the layout come as two JSON texts: their style, and what moves. @param {Theme} theme @param {number[]} size */
  async draw(theme, [width, height]) {
    const { area, rendered: previous } = this;
    const { data, layout } = this.chart.figure;
    if (!width || !height) return;
    const style = [width, height, theme.name, layout[0], ...data.map(([text]) => text)].join();
    this.rendered = { style, data, overlays: layout[1] };
    const parse = (/** @type {string} */ text) => JSON.parse(theme.resolveColors(text).replaceAll("<wbr>", width < NARROW_PX ? "<br>" : ""));
    const merge = (/** @type {string[]} */ [first, second]) => ({ ...parse(first), ...parse(second) });
    const redraw = (/** @type {object[]} */ traces) => {
      const { uirevision, ...rest } = merge(layout);
      return this.redraw(traces, { ...rest, uirevision: `${uirevision} ${this.zoomRevision}`, width, height });
    };
    const moved = style === previous?.style && [...data.keys()].filter((index) => data[index][1] !== previous.data[index][1]);
    // Moving points leaves the axes alone, so an axis that follows its points needs a full redraw.
    if (!moved || area.layout.xaxis.autorange || area.layout.yaxis.autorange || moved.some((index) => area.data[index].type !== "scatter")) {
      return redraw(data.map(merge).map(limitToOneMarker));
    }
    // With the same traces, Plotly redraws only the overlays.
    if (layout[1] !== previous?.overlays) await redraw(area.data);
    const points = moved.map((index) => JSON.parse(data[index][1]));
    if (moved.length) await moveTraces(area, moved, points).catch(() => (this.rendered = null));
  }

  /** @param {object[]} traces @param {Record<string, unknown>} layout */
  async redraw(traces, layout) {
    const { area } = this;
    const hasChanged = (/** @type {string} */ name) => JSON.stringify(layout[name]) !== JSON.stringify(area.layout?.[name]);
    // `react` would first draw another kind of chart within the previous one's margins.
    if (!hasChanged("uirevision") || !hasChanged("margin")) return Plotly.react(area, traces, layout);
    await Plotly.newPlot(area, traces, layout, CONFIG);
    area.on("plotly_afterplot", () => stampMarkers(area));
    stampMarkers(area);
  }

  resetZoom() {
    this.rendered = null;
    this.zoomRevision += 1;
    this.owner.requestDraw();
  }

  dispose() {
    this.owner.resizeObserver.unobserve(this.area);
    Plotly.purge(this.area);
    this.root.remove();
  }
}
