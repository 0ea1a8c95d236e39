// The timeline with its key, and the reading of its bars by mouse, by touch and by keyboard.

import { $, element, fill, swatch } from "./parts.js";
import { describe, drawTimeline, keyOf, stops, timeAt } from "./timeline.js";

const MOST_KEYS = 30;
const HINT = "Point at a bar or tap it, or use the arrow keys, to read its label and its times.";

const canvas = $("#timeline");
let view = null;
/** The machine time that is read out, or null. */
let cursor = null;

export function showLanes(shown) {
  if (shown.run !== view?.run) cursor = null;
  view = shown;
  const { timeline, colours } = view;
  if (cursor < timeline.range[0]) cursor = null;
  drawTimeline(canvas, timeline, colours, cursor);
  const key = keyOf(timeline, colours).slice(-MOST_KEYS);
  fill($("#key"), key.map(([label, style]) => element("li", "", swatch(style), label)));
  const lines = cursor === null ? [] : describe(timeline, cursor);
  fill($("#pointed"), lines.length ? lines.map((text) => element("span", "", text)) : [element("small", "", HINT)]);
}

function choose(time) {
  cursor = time ?? null;
  showLanes(view);
}

function step(direction) {
  const all = stops(view.timeline);
  if (cursor === null) return choose(all.at(-1));
  const here = describe(view.timeline, cursor).join();
  const isNext = (time) => direction * (time - cursor) > 0 && describe(view.timeline, time).join() !== here;
  choose((direction > 0 ? all.find(isNext) : all.findLast(isNext)) ?? cursor);
}

const KEYS = {
  ArrowLeft: () => step(-1),
  ArrowRight: () => step(1),
  Home: () => choose(stops(view.timeline)[0]),
  End: () => choose(stops(view.timeline).at(-1)),
  Escape: () => choose(null),
};

canvas.onkeydown = (event) => {
  if (!KEYS[event.key] || event.altKey || event.metaKey) return;
  event.preventDefault();
  KEYS[event.key]();
};
canvas.onpointerdown = canvas.onpointermove = ({ offsetX, pointerType }) =>
  choose(timeAt(canvas, view.timeline, offsetX, pointerType === "touch"));
// A lifted finger leaves too, but its choice must stay to be read.
canvas.onpointerleave = ({ pointerType }) => pointerType === "mouse" && choose(null);
$("#earlier").onclick = KEYS.ArrowLeft;
$("#later").onclick = KEYS.ArrowRight;
