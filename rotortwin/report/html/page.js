"use strict";

const SCREEN_DOTS = Object.getOwnPropertyDescriptor(window, "devicePixelRatio");

async function showFigures() {
  const items = JSON.parse(document.getElementById("figures")?.textContent ?? "[]");
  for (const item of items) await Bokeh.embed.embed_item(item);
  document.body.dataset.drawn = "yes";
}

// A browser prints before any plot has noticed the paper's width, so they are told at once.
function layOutFor(paper) {
  document.body.classList.toggle("on-paper", paper);
  for (const details of document.querySelectorAll("details")) {
    if (paper) details.dataset.wasOpen = details.open;
    details.open = paper || details.dataset.wasOpen === "true";
  }
  Object.defineProperty(window, "devicePixelRatio", paper ? { value: 3 } : SCREEN_DOTS);
  const views = [...(window.Bokeh?.index.all_views() ?? [])];
  for (const view of views.filter((each) => each.is_layout_root)) view.compute_layout?.();
  for (const view of views) {
    if (view.model.type === "Toolbar") view.el.style.visibility = paper ? "hidden" : "";
  }
}

addEventListener("beforeprint", () => layOutFor(true));
addEventListener("afterprint", () => layOutFor(false));
