// Every string becomes a text node, so nothing that a database holds is ever taken for markup.

/** @typedef {Node | string | null | false} Child */

/**
 * @param {string} selector
 * @returns {any}
 */
export const find = (selector) => document.querySelector(selector);

/**
 * @param {string} name Such as "td.number".
 * @param {Child[]} children
 * @returns {any}
 */
export function make(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  element.append(...children.filter((child) => child !== null && child !== false));
  return element;
}

/**
 * @param {string} title
 * @param {Child} aside
 */
export const heading = (title, aside = null) =>
  make("div.heading", make("h2", title), typeof aside === "string" ? make("span.quiet", aside) : aside);

/**
 * @template Item
 * @param {Item[]} items
 * @param {[title: string, cell: (item: Item) => Child | Child[], style?: string][]} columns
 */
export function table(items, columns) {
  const styled = (tag, style) => (style ? `${tag}.${style}` : tag);
  const titles = columns.map(([title, , style]) => make(styled("th", style), title));
  const rows = items.map((item) =>
    make("tr", ...columns.map(([, cell, style]) => make(styled("td", style), ...[cell(item)].flat()))),
  );
  return make("table", make("thead", make("tr", ...titles)), make("tbody", ...rows));
}

/** @param {number[]} shares Each from 0 to 1. */
export function bar(...shares) {
  const parts = shares.map((share, series) => {
    const part = make(`span.series-${series}`);
    part.style.width = `${100 * share}%`;
    return part;
  });
  return make("div.bar", ...parts);
}

/**
 * Changes only what differs, so that a refresh takes away no selection, focus or click. Listeners
 * therefore belong on `parent`.
 * @param {Node} parent
 * @param {Node[]} fresh
 */
export function update(parent, ...fresh) {
  const bare = (node) => node.cloneNode(false);
  fresh.forEach((node, i) => {
    const old = parent.childNodes[i];
    if (!old) parent.appendChild(node);
    else if (!bare(old).isEqualNode(bare(node))) parent.replaceChild(node, old);
    else update(old, ...node.childNodes);
  });
  while (parent.childNodes.length > fresh.length) parent.lastChild.remove();
}
