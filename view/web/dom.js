// Builders of elements. Strings become text nodes, never markup.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Partial<HTMLElementTagNameMap[Tag]>} properties A class name, or properties.
 * @param {...Child} children
 */
export function el(tag, properties = "", ...children) {
  const element = document.createElement(tag);
  if (properties) Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
  return fill(element, ...children);
}

/**
 * Replaces the children of an element. If one that has an id has the focus, its successor gets it.
 * @template {Element} E
 * @param {E} element
 * @param {...Child} children
 */
export function fill(element, ...children) {
  const focused = element.contains(document.activeElement) && document.activeElement?.id;
  element.replaceChildren(...children.filter((child) => typeof child === "string" || child instanceof Node));
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  return element;
}

/** @param {string} id One of page.html. */
export const byID = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @returns {unknown} What the Go side embedded. */
export const pageData = () => JSON.parse(byID("data").textContent);

/**
 * @param {string} title
 * @param {string} subtitle
 */
export function setHeading(title, subtitle) {
  document.title = `${title} · vmsched`;
  byID("title").textContent = title;
  byID("subtitle").textContent = subtitle;
}

/**
 * @param {string} id
 * @param {string} title
 * @param {Child[]} controls
 * @param {...Child} children
 */
export const section = (id, title, controls, ...children) =>
  el("section", { id }, el("header", "", el("h2", "", title), ...controls), ...children);

/**
 * @param {Child[]} head
 * @param {Child[][]} rows
 * @param {number} textColumns How many columns, from the left, hold text rather than numbers.
 */
export function table(head, rows, textColumns = 1) {
  /** @type {(tag: "th" | "td", cells: Child[]) => HTMLElement} */
  const row = (tag, cells) => el("tr", "", ...cells.map((cell, i) => el(tag, i < textColumns ? "" : "number", cell)));
  return el("table", "", el("thead", "", row("th", head)), el("tbody", "", ...rows.map((cells) => row("td", cells))));
}

/**
 * A box that scrolls, by keyboard too. To keep its place, refill it instead of making another.
 * @param {string} className
 * @param {string} label
 * @param {...Child} children
 */
export const scroller = (className, label, ...children) => el("div", { className: `scroller ${className}`, tabIndex: 0, role: "group", ariaLabel: label }, ...children);

/**
 * A labelled drop-down list.
 * @param {string} label
 * @param {string[]} options
 * @param {(index: number) => void} onChange
 */
export function choice(label, options, onChange) {
  const select = el("select", { ariaLabel: label }, ...options.map((option) => el("option", "", option)));
  select.onchange = () => onChange(select.selectedIndex);
  return { select, element: el("label", "", label, select) };
}

/**
 * A button that looks like a link.
 * @param {string} text
 * @param {() => void} onclick
 * @param {string} [id] For one that is made again while it may have the focus.
 */
export const link = (text, onclick, id) => el("button", { className: "link", onclick, ...(id && { id }) }, text);

/** @param {string} outline An SVG path within 16 × 16. */
export function icon(outline) {
  const namespace = "http://www.w3.org/2000/svg";
  const svg = document.createElementNS(namespace, "svg");
  svg.setAttribute("viewBox", "0 0 16 16");
  svg.appendChild(document.createElementNS(namespace, "path")).setAttribute("d", outline);
  return svg;
}

/**
 * Reports whether the element that has the focus has its own use for a key.
 * @param {Element} focused
 * @param {string} key
 */
function uses(focused, key) {
  if (focused.matches("select, input:not([type=range], [type=checkbox])")) return true;
  if (key === " ") return focused.matches("button, summary, [type=checkbox]");
  const box = focused.closest(".scroller");
  if (!box) return false;
  if (key === "arrowleft" || key === "arrowright") return box.scrollWidth > box.clientWidth;
  return (key === "home" || key === "end") && box.scrollHeight > box.clientHeight;
}

/**
 * Calls the handler of a key, unless the focused element or a browser shortcut has a use for it.
 * @param {Record<string, (shift: boolean) => void>} handlers By KeyboardEvent.key, in lower case.
 */
export function onKeys(handlers) {
  addEventListener("keydown", (event) => {
    const key = event.key.toLowerCase();
    if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(handlers, key)) return;
    if (event.target instanceof Element && uses(event.target, key)) return;
    event.preventDefault();
    handlers[key](event.shiftKey);
  });
}
