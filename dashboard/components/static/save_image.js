// Fills the slots of an SVG from common/export/slide.py with the page's plots, and saves it.
import { appendSvgElement, readTheme } from "./dom.js";
import { appendLegendIcon } from "./legend.js";
import { restoreAllMarkers } from "./plotly_hooks.js";

const PNG_SCALE = 2;
const URL_LIFETIME_MS = 60_000; // Safari reads the file only after the user confirms the download
let lastRequestId = "";

/** @param {Component} component */
export default async function saveImage({ data, parentElement }) {
  const request = /** @type {ImageRequest} */ (data);
  if (request.id === lastRequestId) return; // Streamlit also calls this when the theme changes
  lastRequestId = request.id;
  const svg = await fillSlots(request, readTheme(parentElement, request.palette));
  const href = URL.createObjectURL(request.file_name.endsWith(".png") ? await convertToPng(svg) : svg);
  Object.assign(document.createElement("a"), { href, download: request.file_name }).click();
  setTimeout(() => URL.revokeObjectURL(href), URL_LIFETIME_MS);
}

/** @param {ImageRequest} request @param {Theme} theme */
async function fillSlots(request, theme) {
  const parseSvg = (/** @type {string} */ text) => new DOMParser().parseFromString(text, "image/svg+xml").documentElement;
  const svg = parseSvg(theme.resolveColors(request.svg));
  const plots = document.querySelectorAll(`.st-key-${request.charts_key} .fv-frame > [role="group"]`);
  for (const slot of /** @type {NodeListOf<SVGSVGElement>} */ (svg.querySelectorAll("[data-plot], [data-marker]"))) {
    const { plot, marker } = slot.dataset;
    if (marker) appendLegendIcon(slot, JSON.parse(theme.resolveColors(marker)));
    if (!plot) continue;
    const { data, layout } = /** @type {PlotlyElement} */ (plots[Number(plot)]); // `layout` holds the zoom
    const options = { format: "svg", imageDataOnly: true, width: slot.width.baseVal.value, height: slot.height.baseVal.value };
    slot.append(parseSvg(await Plotly.toImage({ data: data.map(restoreAllMarkers), layout }, options)));
  }
  // In Firefox, Plotly's export loses the font's name.
  const { fontFamily } = getComputedStyle(plots[0] ?? document.body);
  appendSvgElement(svg, "style", {}).textContent = `${await embedFont(fontFamily)} text { font-family: ${fontFamily} !important }`;
  return new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" });
}

/** The page's `@font-face` rule with its file inline, since an image can fetch nothing. @param {string} family */
async function embedFont(family) {
  const rule = [...document.styleSheets]
    .flatMap((sheet) => (sheet.href?.startsWith(location.origin) ? [...sheet.cssRules] : []))
    .filter((each) => each instanceof CSSFontFaceRule)
    .find(({ cssText }) => cssText.includes(family.split(",")[0].replaceAll('"', "")) && !cssText.includes("italic"));
  const source = rule?.cssText.match(/url\("?(.*?)"?\)/)?.[1];
  if (!rule || !source) return "";
  const font = await (await fetch(new URL(source, rule.parentStyleSheet?.href ?? undefined))).blob();
  const reader = new FileReader();
  await new Promise((onload) => Object.assign(reader, { onload }).readAsDataURL(font));
  return rule.cssText.replace(source, `${reader.result}`);
}

/** @param {Blob} svg @returns {Promise<Blob>} */
async function convertToPng(svg) {
  const image = Object.assign(new Image(), { src: URL.createObjectURL(svg) });
  await image.decode().finally(() => URL.revokeObjectURL(image.src));
  const canvas = Object.assign(document.createElement("canvas"), { width: image.width * PNG_SCALE, height: image.height * PNG_SCALE });
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  return new Promise((resolve) => canvas.toBlob((png) => resolve(/** @type {Blob} */ (png))));
}
