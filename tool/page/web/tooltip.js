// The one floating note, for terms and for the plot.
import {byId, element} from "./dom.js";

const tooltip = byId("tooltip");
let anchor = null;

export function showTooltip(node, text) {
  const gap = 8;
  const box = node.getBoundingClientRect();
  anchor = node;
  Object.assign(tooltip, {textContent: text, hidden: false});
  tooltip.style.left = 0;
  const {offsetWidth: width, offsetHeight: height} = tooltip;
  const left = Math.min(box.left + (box.width - width) / 2, document.documentElement.clientWidth - width - gap);
  const top = box.bottom + gap + height < innerHeight ? box.bottom + gap : box.top - gap - height;
  Object.assign(tooltip.style, {left: `${Math.max(left, gap) + scrollX}px`, top: `${top + scrollY}px`});
}

export function hideTooltip() {
  tooltip.hidden = true;
}

// A word that explains itself on hover, focus or touch. Without a meaning it is plain text.
export function term(word, meaning, attributes = {}) {
  if (!meaning) return word;
  const show = event => showTooltip(event.currentTarget, meaning);
  return element(
    "button",
    {
      type: "button",
      class: "term",
      "aria-description": meaning,
      ...attributes,
      onclick: show,
      onfocus: show,
      onmouseenter: show,
      onblur: hideTooltip,
      onmouseleave: hideTooltip,
    },
    word,
  );
}

// For beside a word that is a link already.
export function questionMark(word, meaning) {
  return meaning && term("?", meaning, {class: "question", "aria-label": `What “${word}” means`});
}

addEventListener("keydown", event => event.key === "Escape" && hideTooltip());
addEventListener("pointerdown", event => anchor?.contains(event.target) || hideTooltip());
