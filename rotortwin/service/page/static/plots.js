// Draws the traces, spectra, orbits and trends that plots.py and trends.py describe.

import { colour, line, prepare, scale, ticks, write } from "./canvas.js";

export const SERIES_COLOURS = ["#2b7bd6", "#e58a1f", "#2fa36b", "#b05bc9"];
const MARGIN = { left: 44, right: 24, top: 18, bottom: 20 };
const MARKED_HARMONICS = 3;
const BEFORE = "#8a94a0";
const ranges = new WeakMap();

export function drawPlot(canvas, plot) {
  const { pen, width, height } = prepare(canvas);
  const box = {
    left: MARGIN.left,
    right: width - MARGIN.right,
    top: MARGIN.top,
    bottom: height - MARGIN.bottom,
  };
  const orbit = plot.kind === "orbit";
  if (orbit) {
    const spare = box.right - box.left - (box.bottom - box.top);
    box.left += spare / 2;
    box.right -= spare / 2;
  }
  const yRange = plot.y ?? steadyRange(canvas, plot);
  const xRange = orbit ? yRange : plot.x;
  const x = scale(xRange, box.left, box.right);
  const y = scale(yRange, box.bottom, box.top);

  const [rule, faint] = [colour("rule"), colour("faint")];
  const rows = orbit || plot.kind === "trend" ? 5 : 7;
  for (const value of ticks(yRange, rows)) {
    line(pen, rule, box.left, y(value), box.right, y(value));
    write(pen, value, box.left - 6, y(value), "right", faint);
  }
  ticks(xRange, orbit ? rows : (box.right - box.left) / 50).forEach((value, index, all) => {
    const text = index === all.length - 1 ? `${value} ${plot.xUnit ?? plot.unit}` : value;
    line(pen, rule, x(value), box.top, x(value), box.bottom);
    write(pen, text, x(value), box.bottom + 12, "center", faint);
  });

  // A bearing's lines and their harmonics. Each name has a row of its own, since they lie close.
  (plot.marks ?? []).forEach(({ name, every }, number) => {
    const style = SERIES_COLOURS[number + 1];
    pen.setLineDash([3, 3]);
    for (let k = 1; k <= MARKED_HARMONICS && k * every <= xRange[1]; k++) {
      line(pen, style, x(k * every), box.top + 38, x(k * every), box.bottom);
    }
    pen.setLineDash([]);
    write(pen, `${name} ${every.toFixed(1)} Hz`, box.right, box.top + 7 + 12 * number, "right", style);
  });

  const draw = { orbit: drawOrbit, trend: drawTrend }[plot.kind] ?? drawCurves;
  pen.save();
  pen.beginPath();
  pen.rect(box.left, box.top, box.right - box.left, box.bottom - box.top + 1);
  pen.clip();
  draw(pen, plot, x, y);
  pen.restore();
  if (orbit) describeOrbit(pen, plot, box);
  if (plot.before) {
    const key = plot.kind === "trend" ? "dashed" : "grey";
    write(pen, `${key}: before the fault`, box.left, box.top - 10, "left", faint);
  }
}

function curve(pen, points, style, thickness, dashes = []) {
  pen.beginPath();
  points.forEach((point) => pen.lineTo(...point));
  [pen.strokeStyle, pen.lineWidth] = [style, thickness];
  pen.setLineDash(dashes);
  pen.stroke();
}

/** The earlier spectrum lies on top, so that only what has risen keeps its colour. */
function drawCurves(pen, plot, x, y) {
  const spread = (values, [from, to]) => {
    const evenly = scale([0, values.length - 1], x(from), x(to));
    return values.map((value, index) => [evenly(index), y(value)]);
  };
  const thickness = plot.kind === "trace" || plot.before ? 1.5 : 1;
  plot.series.forEach(({ values }, n) => curve(pen, spread(values, plot.x), SERIES_COLOURS[n], thickness));
  for (const { values } of plot.before?.series ?? []) curve(pen, spread(values, plot.before.x), BEFORE, 1.5);
}

function drawTrend(pen, { times, faulty, series, before, x: [start, end], y: [low, high] }, x, y) {
  pen.beginPath();
  times.forEach((time, n) => {
    const from = x(times[n - 1] ?? time);
    if (faulty[n]) pen.rect(from, y(high), x(time) - from, y(low) - y(high));
  });
  [pen.fillStyle, pen.globalAlpha] = [colour("bad"), 0.08];
  pen.fill();
  pen.globalAlpha = 1;
  before?.series.forEach(({ values: [level] }, n) => {
    curve(pen, [start, end].map((time) => [x(time), y(level)]), SERIES_COLOURS[n], 1, [3, 4]);
  });
  series.forEach(({ values }, n) => {
    curve(pen, values.map((value, index) => [x(times[index]), y(value)]), SERIES_COLOURS[n], 1.5);
  });
}

function drawOrbit(pen, { series, before, clearance }, x, y) {
  const points = ([across, up]) => across.values.map((value, n) => [x(value), y(up.values[n])]);
  const circle = (centre, radius) => {
    pen.beginPath();
    pen.arc(...centre, radius, 0, 2 * Math.PI);
  };
  circle([x(0), y(0)], x(clearance) - x(0));
  [pen.strokeStyle, pen.lineWidth] = [colour("bad"), 1.5];
  pen.stroke();
  const samples = points(series);
  curve(pen, samples, SERIES_COLOURS[0], 0.5);
  if (before) curve(pen, points(before.series), BEFORE, 2.5);
  curve(pen, points(series.slice(2)), SERIES_COLOURS[1], 2.5);
  // A rotor that lies in its bearing hardly moves, and would leave no line.
  circle(samples.at(-1), 3.5);
  pen.fillStyle = SERIES_COLOURS[0];
  pen.fill();
}

function describeOrbit(pen, { radius, clearance, unit }, box) {
  if (!clearance) return;
  const share = Math.round((100 * radius) / clearance);
  const text = `${share} % of the ${Number(clearance.toPrecision(3))} ${unit} clearance`;
  write(pen, text, (box.left + box.right) / 2, box.bottom - 7, "center", colour(share < 50 ? "faint" : "bad"));
}

/** It holds zero and the rated value. It grows at once and shrinks late, so as not to flicker. */
function steadyRange(canvas, plot) {
  const values = plot.series.flatMap((series) => series.values);
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const reach = Math.max(plot.rated, most, -least);
  const signed = plot.kind === "orbit" || least < -0.05 * reach;
  let kept = ranges.get(canvas);
  if (!kept || reach > kept[1] || reach < 0.5 * kept[1] || (signed && kept[0] > -kept[1])) {
    kept = [(signed ? -1.25 : -0.07) * reach, 1.25 * reach];
    ranges.set(canvas, kept);
  }
  return kept;
}
