// What the overview and a machine's page share. All text goes in as text nodes.

import { secretHeaders } from "./secret.js";

const ANSWER_TIMEOUT_MS = 5000;

export const $ = (selector) => document.querySelector(selector);

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/** Replace only what has changed, so that a reader's selection lasts. */
export function fill(target, children) {
  children.forEach((child, index) => {
    const old = target.children[index];
    if (!old) target.append(child);
    else if (!old.isEqualNode(child)) old.replaceWith(child);
  });
  while (target.children.length > children.length) target.lastElementChild.remove();
}

/** A screen reader speaks at each change, so the same text is not set again. */
export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

export function toned(target, status) {
  target.dataset.status = status;
  return target;
}

export const pill = ([text, tone]) => toned(element("span", "status", text), tone);

export function swatch(fillColour) {
  const made = element("span", "swatch");
  made.style.background = fillColour;
  return made;
}

/** Return a label as parts that may break after each '_'. */
export const breakable = (label) => label.split(/(?<=_)/).flatMap((part) => [part, element("wbr")]);

export function figure([name, value, bad]) {
  return element("div", "", element("dt", "", name), element("dd", bad && "bad", value));
}

export async function ask(file) {
  // fetch refuses an address that holds a login, as the page's own may.
  const url = new URL(file, location.origin + location.pathname);
  try {
    const response = await fetch(url, { headers: secretHeaders(), signal: AbortSignal.timeout(ANSWER_TIMEOUT_MS) });
    const text = await response.text();
    return response.ok ? { text } : { refusal: response.status < 500 && text };
  } catch {
    return {};
  }
}
