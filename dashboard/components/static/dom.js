/**
 * Appends a new element. Text enters only through `textContent`, never as markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Element} parent @param {Tag} tag @param {Record<string, unknown>} properties
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function appendElement(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

/** @param {Element} parent @param {string} tag @param {Record<string, unknown>} attributes */
export function appendSvgElement(parent, tag, attributes) {
  const element = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  return element;
}

/** @param {Element} element @param {string} text */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * Streamlit calls a component's function on every change of its data. This keeps one instance.
 * @param {new (root: HTMLElement) => { update(component: Component): void, dispose(): void }} Widget
 */
export function defineComponent(Widget) {
  const instances = new WeakMap();
  return (/** @type {Component} */ component) => {
    const { parentElement } = component;
    if (!instances.has(parentElement)) instances.set(parentElement, new Widget(appendElement(parentElement, "div")));
    instances.get(parentElement).update(component);
    return () => instances.get(parentElement).dispose();
  };
}

/**
 * Figures name colors as `var(--role)`, so that Python need not know the theme.
 * @param {Element} element Within a component. @param {Palette} palette @returns {Theme}
 */
export function readTheme(element, palette) {
  const style = getComputedStyle(element);
  const paper = style.getPropertyValue("--st-background-color").trim();
  const isDark = Number(style.color.match(/\d+/g)?.[1]) > 128;
  const getColor = (/** @type {string} */ role) => (role === "paper" ? paper : palette[role][Number(isDark)]);
  return { name: paper, resolveColors: (text) => text.replace(/"var\(--(\w+)\)"/g, (_, role) => `"${getColor(role)}"`) };
}
