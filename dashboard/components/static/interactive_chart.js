// A row of Plotly charts that are redrawn in place.
import { acknowledge, discardEvents, isChannelIdle } from "./channel.js";
import { appendElement, defineComponent, readTheme } from "./dom.js";
import { Legend } from "./legend.js";
import { Plot } from "./plot.js";

/** @type {Promise<unknown> | undefined} */
let plotlyLoaded;

class InteractiveChart {
  /** @type {Component} */
  component = /** @type {any} */ (null);
  /** @type {ChartsData} */
  data = /** @type {any} */ (null);
  /** @type {Plot[]} */
  plots = [];
  isStale = false;
  isDrawing = false;

  /** @param {HTMLElement} root */
  constructor(root) {
    this.root = Object.assign(root, { className: "fv-charts" });
    this.grid = appendElement(root, "div");
    this.legend = new Legend(root);
    this.resizeObserver = new ResizeObserver(() => this.requestDraw());
  }

  /** @param {Component} component */
  update(component) {
    const previous = this.data;
    this.component = component;
    const data = (this.data = JSON.parse(new TextDecoder().decode(component.data)));
    if (previous && previous.reset_count !== data.reset_count) this.plots.forEach((plot) => plot.resetZoom());
    plotlyLoaded ??= new Promise((onload) => appendElement(document.head, "script", { src: data.plotly_url, onload }));
    acknowledge(data.sequence, "computed");
    this.requestDraw();
  }

  async requestDraw() {
    this.isStale = true;
    if (this.isDrawing) return;
    this.isDrawing = true;
    this.root.setAttribute("aria-busy", "true");
    try {
      await plotlyLoaded;
      if (!isChannelIdle()) await new Promise((resolve) => setTimeout(resolve)); // Streamlit sends on a timer
      while (this.isStale) {
        this.isStale = false;
        await this.draw();
      }
    } finally {
      this.isDrawing = false;
    }
    this.root.setAttribute("aria-busy", `${this.data.is_partial}`);
  }

  async draw() {
    const { charts, legend, query, is_partial, sequence } = this.data;
    const theme = readTheme(this.root, this.data.palette);
    for (const plot of this.plots.splice(charts.length)) plot.dispose();
    charts.forEach((chart, index) => (this.plots[index] ??= new Plot(this)).describe(chart, theme));
    this.legend.update(legend, theme);
    // All are measured before any is drawn, or the browser would repeat its layout for each.
    const sizes = this.plots.map(({ area }) => [area.clientWidth, area.clientHeight]);
    await Promise.all(this.plots.map((plot, index) => plot.draw(theme, sizes[index])));
    Object.assign(this.root.dataset, { query, partial: is_partial });
    requestAnimationFrame(() => setTimeout(acknowledge, 0, sequence, "painted"));
  }

  dispose() {
    this.resizeObserver.disconnect();
    this.plots.splice(0).forEach((plot) => plot.dispose());
    discardEvents(this);
  }
}

export default defineComponent(InteractiveChart);
