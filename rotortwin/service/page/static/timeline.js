// Draws the truth over the board's verdict, on one axis of machine time.

import { colour, line, prepare, scale, ticks, write } from "./canvas.js";

// No green, which is health's, and each dark enough for white text.
const FAULT_COLOURS = [
  "#c8402f", "#b83a86", "#a3690c", "#7a4fc9", "#1f7f96", "#4f62cf",
  "#8c5a3c", "#96479e", "#2b6fc0", "#9e2a4a", "#c25a12",
];
const TRIPPED_COLOUR = "#3a4656";
const TOP = 16;
const ROW_HEIGHT = 29;
const LINE_HEIGHT = 12;
const GAP = 4;
const AXIS_HEIGHT = 22;
const LEFT = 50;
const RIGHT = 16;
const FINGER = 12;

/** A kind of fault keeps its colour in both lanes, whatever its place. */
export function labelColour(label, colours = {}) {
  if (label === "healthy") return colour("healthy");
  if (label === "no_answer" || label === "unknown") return "#4a5361";
  const kind = label.split(/[/+]/)[0];
  const hash = [...kind].reduce((sum, letter) => sum + letter.codePointAt(0), 0);
  return FAULT_COLOURS[(Object.hasOwn(colours, kind) ? colours[kind] : hash) % FAULT_COLOURS.length];
}

/** Faults that overlap have a row each. A monitor has no truth, and its verdict has two rows' room. */
function rowsOf({ truth = [], verdict }) {
  const rows = truth.map((bars, index) => ({ lane: "truth", bars, top: TOP + index * (ROW_HEIGHT + 1), height: ROW_HEIGHT }));
  const top = rows.length ? rows.at(-1).top + ROW_HEIGHT + GAP : TOP;
  return [...rows, { lane: "verdict", bars: verdict, top, height: rows.length ? ROW_HEIGHT : 2 * ROW_HEIGHT + GAP }];
}

/** `cursor` is the time that the reader has chosen, or null. */
export function drawTimeline(canvas, timeline, colours, cursor) {
  const rows = rowsOf(timeline);
  const bottom = rows.at(-1).top + rows.at(-1).height;
  canvas.style.height = `${bottom + AXIS_HEIGHT}px`;
  const { pen, width, height } = prepare(canvas);
  const place = scale(timeline.range, LEFT, width - RIGHT);
  const x = (time) => Math.max(LEFT, place(time));
  const [ink, faint, rule, page, bad] = ["ink", "faint", "rule", "page", "bad"].map(colour);
  const bar = (start, end, top, high, style, text, textStyle) => {
    const room = Math.max(2, x(end) - x(start));
    pen.fillStyle = style;
    pen.fillRect(x(start), top, room, high);
    const lines = fitted(pen, text, room - 3);
    const y = (index) => top + high / 2 + LINE_HEIGHT * (index - (lines.length - 1) / 2);
    lines.forEach((each, index) => write(pen, each, x(start) + room / 2, y(index), "center", textStyle));
  };

  for (const time of ticks(timeline.range, width / 80)) {
    line(pen, faint, x(time), bottom, x(time), bottom + 4);
    write(pen, `${time} s`, Math.min(x(time), width - pen.measureText(`${time} s`).width / 2), height - 9, "center", faint);
  }
  for (const { lane, bars, top, height: high } of rows) {
    write(pen, lane, 0, top + high / 2, "left", faint);
    pen.fillStyle = page;
    pen.fillRect(LEFT, top, width - RIGHT - LEFT, high);
    const calm = ([, , label, unscored]) => label === "healthy" || unscored !== "";
    // Alarms go on top, and at least two pixels wide: the briefest must show.
    for (const each of [...bars].sort((a, b) => calm(b) - calm(a))) {
      const [start, end, label, unscored] = each;
      const covered = lane === "truth" && timeline.tripped.some(([a, b]) => a < end && start < b - 0.1);
      const style = unscored ? rule : labelColour(label, colours);
      bar(start, end, top, high, style, unscored && covered ? "" : unscored || label, calm(each) ? ink : "#fff");
    }
  }
  // It covers the truth's grey, which would only say that the machine stands.
  for (const [start, end] of timeline.tripped) {
    bar(start, end, TOP, rows.at(-1).top - GAP - TOP, TRIPPED_COLOUR, "tripped", "#fff");
  }

  let written = -Infinity;
  for (const [time, text, worrying] of timeline.marks) {
    const style = worrying ? bad : ink;
    line(pen, style, x(time), TOP - 5, x(time), TOP + 3);
    const length = pen.measureText(text).width;
    const left = Math.max(0, Math.min(x(time) - length / 2, width - length));
    if (left < written) continue;
    write(pen, text, left, 6, "left", style);
    written = left + length + 8;
  }
  line(pen, ink, x(timeline.now), TOP - 4, x(timeline.now), bottom + 4);
  if (cursor === null) return;
  pen.fillStyle = colour("card");
  pen.fillRect(x(cursor) - 2.5, TOP, 5, bottom - TOP);
  pen.fillStyle = colour("busy");
  pen.fillRect(x(cursor) - 1.5, TOP - 6, 3, bottom - TOP + 12);
}

/** Return the colour and the whole label of each sort of bar, since a narrow bar has no text. */
export function keyOf(timeline, colours) {
  const bars = rowsOf(timeline).flatMap((row) => row.bars).sort(([a], [b]) => a - b);
  const key = new Map(
    bars.map(([, , label, unscored]) => (unscored ? ["not scored", colour("rule")] : [label, labelColour(label, colours)])),
  );
  if (timeline.tripped.length) key.set("tripped", TRIPPED_COLOUR);
  return [...key];
}

/** Return a time inside each stretch of the view in which no lane changes. */
export function stops(timeline) {
  const bars = [...rowsOf(timeline).flatMap((row) => row.bars), ...timeline.tripped];
  const edges = new Set(bars.flatMap(([start, end]) => [Math.max(start, timeline.range[0]), end]));
  const sorted = [...edges].sort((a, b) => a - b);
  return sorted.slice(1).map((end, index) => (sorted[index] + end) / 2);
}

/** Return the time at a distance from the canvas's left edge. A finger finds a thin alarm near it. */
export function timeAt(canvas, timeline, offset, isFinger) {
  const at = scale([LEFT, canvas.clientWidth - RIGHT], ...timeline.range);
  const [time, reach] = [Math.min(at(Math.max(LEFT, offset)), timeline.now - 1e-6), at(offset + FINGER) - at(offset)];
  const thin = rowsOf(timeline)
    .flatMap((row) => row.bars)
    .filter(([start, end, label, unscored]) => end - start < reach && label !== "healthy" && !unscored)
    .map(([start, end]) => (start + end) / 2)
    .filter((middle) => isFinger && Math.abs(middle - time) < reach);
  return thin.sort((a, b) => Math.abs(a - time) - Math.abs(b - time))[0] ?? time;
}

/** Return what the lanes hold at a time, in words. */
export function describe(timeline, time) {
  const holds = ([start, end]) => start <= time && time < end;
  const from = (start, end) => `from ${start.toFixed(2)} s${end < timeline.now ? ` to ${end.toFixed(2)} s` : ""}`;
  const name = (label, unscored) => (unscored ? `${label} (${unscored}, not scored)`.trim() : label);
  const found = rowsOf(timeline).flatMap(({ lane, bars }) =>
    bars.filter(holds).map(([start, end, label, unscored]) => `${lane} ${name(label, unscored)} ${from(start, end)}`),
  );
  return [...found, ...timeline.tripped.filter(holds).map(([start, end]) => `tripped ${from(start, end)}`)];
}

/** Return a label whole, on one line or two, or not at all: the key then tells it. */
function fitted(pen, label, room) {
  const breaks = [...label.matchAll(/[_ ]/g)].map(({ index }) => [label.slice(0, index + 1), label.slice(index + 1)]);
  return [[label], ...breaks].find((lines) => lines.every((each) => pen.measureText(each).width <= room)) ?? [];
}
