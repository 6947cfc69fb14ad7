/** Builds elements. A string is always text here, never markup. */

/** @typedef {Node | string | null | false} Child */

const ICONS = {
  first: "M4 3v10M12 3.5v9L6 8z",
  previous: "M10.5 3 5.5 8l5 5",
  play: "M5 3v10l8-5z",
  pause: "M5.5 3v10M10.5 3v10",
  next: "m5.5 3 5 5-5 5",
  last: "M12 3v10M4 3.5v9L10 8z",
  lock: "M3.5 7.5h9v6h-9zM5.5 7.5V5a2.5 2.5 0 0 1 5 0v2.5",
  store: "M3 4.5c0-2.7 10-2.7 10 0s-10 2.7-10 0v7c0 2.7 10 2.7 10 0v-7",
  tool: "M9 2 4 9h3.5L7 14l5-7H8.5z",
};

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {Child[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number>} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @param {Record<string, string>} attributes
 * @param {() => void} click
 * @param {Child[]} children
 */
export function button(attributes, click, ...children) {
  const element = html("button", { type: "button", ...attributes }, ...children);
  element.addEventListener("click", click);
  return element;
}

/** @param {keyof typeof ICONS} name */
export function icon(name, extraClass = "") {
  const attributes = { class: `icon ${extraClass}`, viewBox: "0 0 16 16", "aria-hidden": "true" };
  return svg("svg", attributes, svg("path", { d: ICONS[name] }));
}

/**
 * The content security policy forbids a style attribute, but not this.
 * @template {HTMLElement} Placed
 * @param {Placed} element
 * @param {Record<string, number>} pixels
 */
export function placed(element, pixels) {
  for (const [property, value] of Object.entries(pixels)) element.style.setProperty(property, `${value}px`);
  return element;
}

/** Gives the width of a text in an element's font. @param {Element} element */
export function measurer(element) {
  const context = html("canvas").getContext("2d");
  const { fontSize, fontFamily } = getComputedStyle(element);
  if (context) context.font = `${fontSize} ${fontFamily}`;
  return (/** @type {string} */ text) => context?.measureText(text).width ?? text.length * 7;
}

/**
 * @template {Element} Filled
 * @param {Filled} element
 * @param {Record<string, string | number>} attributes
 * @param {Child[]} children
 */
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  for (const child of children) if (child) element.append(child);
  return element;
}
