// A legend as page text, since Plotly takes 2 ms over each entry of its own.
import { appendElement, appendSvgElement } from "./dom.js";

/** @type {Record<string, string>} By Plotly's name for the symbol. */
const SYMBOL_PATHS = {
  square: "M-6-6H6V6H-6Z",
  circle: "M-6 0A6 6 0 0 1 6 0A6 6 0 0 1-6 0Z",
  diamond: "M-7 0L0-7L7 0L0 7Z",
  "line-ew": "M-8 0H8",
};

/** @param {Element} parent @param {{ symbol: string, color: string }} marker */
export function appendLegendIcon(parent, marker) {
  const [symbol, isOpen] = marker.symbol.split(/(-open)$/);
  const stroke = { fill: "none", stroke: marker.color, "stroke-width": 2.5, "stroke-dasharray": isOpen ? "none" : "4 2" };
  const paint = isOpen || symbol === "line-ew" ? stroke : { fill: marker.color };
  const icon = appendSvgElement(parent, "svg", { viewBox: "-8 -8 16 16", "aria-hidden": "true" });
  appendSvgElement(icon, "path", { d: SYMBOL_PATHS[symbol] ?? SYMBOL_PATHS.square, ...paint });
}

export class Legend {
  renderedJson = "";

  /** @param {HTMLElement} parent */
  constructor(parent) {
    this.list = appendElement(parent, "ul", { className: "fv-legend" });
  }

  /** @param {LegendEntry[]} entries @param {Theme} theme */
  update(entries, theme) {
    const json = theme.resolveColors(JSON.stringify(entries));
    if (json === this.renderedJson) return;
    this.renderedJson = json;
    this.list.replaceChildren();
    for (const { label, trace } of JSON.parse(json)) {
      const item = appendElement(this.list, "li");
      appendLegendIcon(item, trace.marker);
      item.append(label);
    }
  }
}
