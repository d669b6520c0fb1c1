// Builds elements. A string always becomes text, never markup.

export const byId = id => document.getElementById(id);

const present = children => children.flat(Infinity).filter(child => child != null && child !== false && child !== "");

// `attributes` may hold listeners, such as `onclick`. What is null or false is left out, as are such children.
export function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node[name] = value;
    else if (value != null && value !== false) node.setAttribute(name, value);
  }
  return fill(node, children);
}

export function fill(node, ...children) {
  node.replaceChildren();
  for (const child of present(children)) node.append(child);
  return node;
}

export const span = (classes, ...children) => element("span", {class: classes}, children);

// One of several links, of which `isCurrent` marks the one that is shown. The id lets focus outlast a redraw.
export function choice(id, href, isCurrent, ...children) {
  return element("a", {id, href, class: "choice", "aria-current": isCurrent}, children);
}

export function bar(share, color) {
  return span("bar", share > 0 && element("span", {style: `width: ${100 * share}%; background: var(--${color})`}));
}
