// All that we use of Plotly beyond its public interface; page.css has two rules to match.
// tests/browser/test_plotly_hooks.py holds each hook to its contract.
import { appendSvgElement } from "./dom.js";

/**
 * Plotly reports no drags and no clicks on empty space, and has no public pixel conversion.
 * @param {PlotlyElement} area
 */
export function getScales(area) {
  const createScale = (/** @type {any} */ axis) => ({
    toPixel: (/** @type {number} */ value) => axis.c2p(value) + axis._offset,
    toValue: (/** @type {number} */ pixel) => axis.p2c(pixel - axis._offset),
    clamp: (/** @type {number} */ pixel) => Math.min(axis._offset + axis._length, Math.max(axis._offset, pixel)),
  });
  return { x: createScale(area._fullLayout.xaxis), y: createScale(area._fullLayout.yaxis) };
}

/** Its buttons and legend can cover the plot, and a click on them is not a click on the data. */
export function isOnPlotlyControls(/** @type {Event} */ event) {
  return Boolean(/** @type {Element} */ (event.target).closest(".modebar, .legend"));
}

const IMMEDIATE = { transition: { duration: 0 }, frame: { duration: 0, redraw: false }, mode: "immediate" };

/**
 * `animate` skips the axes, which saves a third of a slider's redraw.
 * But it reorders the traces that it moved, which would put residuals over their points.
 * @param {PlotlyElement} area @param {number[]} traces @param {object[]} points
 */
export async function moveTraces(area, traces, points) {
  const layers = [...area.querySelectorAll(".scatterlayer > .trace")];
  await Plotly.animate(area, { data: points, traces }, IMMEDIATE);
  layers.forEach((layer, index) => {
    const current = layer.parentNode?.children[index];
    if (current && current !== layer) current.before(layer);
  });
  stampMarkers(area, traces);
}

// Plotly creates and styles an element for each marker: with hundreds moving, a redraw takes two
// fifths longer. So it draws one marker per trace, and SVG stamps copies of it on all points.
const MIN_STAMPED_POINTS = 20;
let stampCount = 0;

/** Plotly still has every point, so hovering, zooming and the legend work as usual. */
export function limitToOneMarker(/** @type {any} */ trace) {
  const { color, size, ...shared } = trace.marker ?? {};
  // A copy can differ from the one marker only in its fill and its diameter.
  const isUniform =
    !/\[|colorscale|sizemode|sizemin/.test(JSON.stringify(shared)) &&
    !(Array.isArray(color) && `${shared.symbol}`.includes("open")) &&
    [size].flat().every((each) => each > 0);
  const isStamped = trace.mode === "markers" && trace.x.length >= MIN_STAMPED_POINTS && isUniform;
  return isStamped ? { ...trace, marker: { ...trace.marker, maxdisplayed: 1 } } : trace;
}

export function restoreAllMarkers(/** @type {any} */ trace) {
  return trace.marker?.maxdisplayed ? { ...trace, marker: { ...trace.marker, maxdisplayed: 0 } } : trace;
}

/** Call after each redraw. @param {PlotlyElement} area @param {number[]} [movedIndices] If only some traces changed. */
export function stampMarkers(area, movedIndices) {
  const { xaxis, yaxis } = area._fullLayout;
  for (const layer of /** @type {any} */ (area.querySelectorAll(".scatterlayer > .trace"))) {
    const { x, y, marker, index } = layer.__data__[0].trace;
    if (movedIndices && !movedIndices.includes(index)) continue;
    layer.querySelector(".stamps")?.remove();
    layer.querySelector(".points")?.setAttribute("visibility", marker?.maxdisplayed ? "hidden" : "inherit");
    const sample = marker?.maxdisplayed && layer.querySelector(".points > .point");
    if (!sample) continue;
    const getValue = (/** @type {any} */ values, /** @type {number} */ point) => (Array.isArray(values) ? values[point] : values);
    /** @type {Record<string, number[]>} */
    const pointsByStyle = {};
    for (const point of x.keys()) {
      if (x[point] !== null && y[point] !== null) (pointsByStyle[`${getValue(marker.color, point)} ${getValue(marker.size, point)}`] ??= []).push(point);
    }
    const stamps = appendSvgElement(layer, "g", { class: "stamps" });
    for (const points of Object.values(pointsByStyle)) {
      const id = `fv-stamp-${++stampCount}`;
      const copy = appendSvgElement(stamps, "marker", { id, markerUnits: "userSpaceOnUse", overflow: "visible" }).appendChild(sample.cloneNode());
      copy.setAttribute("transform", `scale(${getValue(marker.size, points[0]) / getValue(marker.size, sample.__data__.i)})`);
      copy.setAttribute("class", "stamp");
      copy.style.vectorEffect = "non-scaling-stroke";
      if (Array.isArray(marker.color)) copy.style.fill = marker.color[points[0]];
      const pixels = points.map((point) => [xaxis.c2p(x[point]), yaxis.c2p(y[point])]);
      appendSvgElement(stamps, "path", { d: `M${pixels.join("L")}`, style: `fill: none; marker: url(#${id})` });
    }
  }
}
