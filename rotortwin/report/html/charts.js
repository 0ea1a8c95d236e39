"use strict";

const BEARING_PLACES = ["outer", "inner", "ball"];
const INK = "#5d6978";
const WIDE = { sizing_mode: "stretch_width" };
// A finger on a plot must scroll the page.
const CAN_DRAG = !matchMedia("(pointer: coarse)").matches;

const field = (name) => ({ field: name });
const table = (data, name = null) => new Bokeh.ColumnDataSource({ data, name });

function figure(height, options) {
  const plot = Bokeh.Plotting.figure({
    frame_height: height,
    outline_line_color: "#e0e5eb",
    ...options,
  });
  plot.toolbar.logo = null;
  plot.grid.grid_line_color = "#edf0f4";
  for (const axis of plot.axes) {
    axis.setv({
      axis_line_color: null,
      minor_tick_line_color: null,
      major_tick_line_color: "#c5ccd6",
      major_label_text_color: INK,
      axis_label_text_color: INK,
      axis_label_text_font_style: "normal",
      axis_label_text_font_size: "12px",
    });
  }
  return plot;
}

function lanesPanel({ labels, truth, verdicts, protection }, shared, colours, labelsInside) {
  const [pitch, scale] = labelsInside ? [32, 0.55] : [20, 1];
  const y_range = [1 - 0.7 * scale - labels.length, 0.7];
  const panel = figure(pitch * labels.length + 8, { ...shared, y_range, name: "lanes" });
  const lanes = new Map(labels.map((label, n) => [-n, label]));
  panel.yaxis.ticker = new Bokeh.FixedTicker({ ticks: [...lanes.keys()] });
  panel.yaxis.major_label_overrides = lanes;
  panel.yaxis.visible = !labelsInside;
  for (const [lane, text] of labelsInside ? lanes : []) {
    const looks = { text_font_size: "11px", text_color: INK, x_units: "screen" };
    panel.add_layout(new Bokeh.Label({ x: 3, y: lane + 0.26, text, ...looks }));
  }
  // An `hbar` that is out of view leaves a line on the frame's edge, and a `rect` does not.
  // A mark of some pixels at a bar's start keeps it in sight at any zoom.
  const draw = (name, bars, share, pixels = 1) => {
    const seconds = bars.start.map((start, n) => bars.end[n] - start);
    const middle = bars.start.map((start, n) => start + seconds[n] / 2);
    const source = table({ ...bars, middle, seconds });
    const looks = { source, fill_color: colours[name], line_color: null };
    const place = { y: field("lane"), height: share * scale };
    panel.rect({ ...place, ...looks, x: field("start"), width: { value: pixels, units: "screen" } });
    return panel.rect({ ...place, ...looks, x: field("middle"), width: field("seconds"), name });
  };

  draw("truth", truth, 0.9);
  const marks = ["unscored", "excused", "transitional", "right"];
  const renderers = marks.map((mark) => draw(mark, verdicts[mark], 0.4));
  renderers.push(draw("wrong", verdicts.wrong, 0.65, 3));
  renderers.push(draw("may_trip", protection.may_trip, 0.9), draw("tripped", protection.tripped, 0.4));
  for (const name of ["right_trip", "wrong_trip"]) {
    const looks = { marker: "inverted_triangle", size: 13, color: colours[name], line_color: "#fff" };
    const source = table(protection[name]);
    renderers.push(panel.scatter({ x: field("start"), y: field("lane"), source, name, ...looks }));
  }
  const tooltips = "@count{0} $name, from @start{0.000} s to @end{0.000} s";
  panel.add_tools(new Bokeh.HoverTool({ renderers, tooltips, visible: false }));
  return panel;
}

function signalPanel({ unit, columns = [], settings, limit }, source, shared, colours) {
  const panel = figure(settings ? 48 : 84, { ...shared, y_axis_label: unit });
  panel.yaxes[0].ticker.desired_num_ticks = settings ? 3 : 4;
  columns.forEach((column, n) => {
    const [low, high] = [field(`low${column}`), field(`high${column}`)];
    const common = { x: field("t"), source, color: colours.lines[n] };
    panel.varea({ ...common, y1: low, y2: high, alpha: 0.07 });
    for (const y of [low, high]) panel.line({ ...common, y, alpha: 0.85 });
  });
  Object.entries(settings ?? {}).forEach(([name, steps], n) => {
    const looks = { color: colours.lines[n], line_width: 1.5, mode: "after" };
    panel.y_range.range_padding = 0.4;
    panel.step({ ...steps, ...looks, name: `setting ${name}` });
  });
  if (limit) {
    const dashed = { color: colours.wrong, line_dash: "dashed", name: "limit" };
    panel.line({ x: shared.x_range.bounds, y: [limit, limit], ...dashed });
  }
  return panel;
}

// Truth and verdicts above the signals, on one axis of time. Returns the panels by name.
function timelinePanels(timeline, colours) {
  const [start, end] = timeline.time;
  const x_range = new Bokeh.Range1d({ start, end, bounds: [start, end], name: "time" });
  const labelsWidth = 24 + 7 * Math.max(...timeline.labels.map((label) => label.length));
  const labelsInside = labelsWidth > 0.28 * Math.min(innerWidth, 700);
  const shared = {
    ...WIDE,
    x_range,
    tools: CAN_DRAG ? "xbox_zoom" : "",
    toolbar_location: null,
    min_border_left: labelsInside ? 62 : Math.max(labelsWidth, 80),
    min_border_right: 14,
  };
  const envelope = table(timeline.envelope, "envelope");
  const panels = [
    lanesPanel(timeline, shared, colours, labelsInside),
    ...timeline.panels.map((each) => signalPanel(each, envelope, shared, colours)),
  ];
  const [unscored, chosen] = [table(timeline.not_scored), table({ x: [] }, "chosen")];
  const shade = { fill_color: colours.not_scored, line_color: null, level: "underlay" };
  for (const panel of panels) {
    panel.vstrip({ x0: field("start"), x1: field("end"), source: unscored, ...shade });
    panel.vspan(field("x"), { source: chosen, color: colours.chosen, line_dash: "dashed", line_width: 1.5 });
    panel.xaxis.visible = panel === panels.at(-1);
  }
  panels.at(-1).xaxis.axis_label = "time (s)";
  for (const keys of document.querySelectorAll("#timeline figure .keys")) {
    keys.style.marginLeft = `${shared.min_border_left}px`;
  }
  return panels.map((panel, n) => [n ? `panel${n - 1}` : "timeline", panel]);
}

// It is empty until an episode is chosen.
function portraitChart(name, colours, side) {
  const noTools = { tools: "", toolbar_location: null };
  const isOrbit = /^(orbit|clearance)/.test(name);
  const shape = isOrbit
    ? { frame_width: side, x_range: [-1, 1], y_range: [-1, 1], ...noTools }
    : {
        ...WIDE,
        ...(CAN_DRAG ? { tools: "box_zoom,reset" } : noTools),
        x_range: new Bokeh.DataRange1d({ range_padding: 0 }),
      };
  const roomForWords = { min_border_left: 62, min_border_bottom: 48, min_border_right: 12 };
  const plot = figure(side, { ...shape, ...roomForWords, name });
  for (const place of name === "demodulated" ? BEARING_PLACES : []) {
    const source = table({ x: [] }, `${name} ${place}`);
    plot.vspan(field("x"), { source, color: colours[place], line_dash: "dashed" });
  }
  const line = (key, looks) =>
    plot.line(field("x"), field("y"), { source: table({ x: [], y: [] }, `${name} ${key}`), ...looks });
  if (isOrbit) line("clearance", { color: colours.wrong, line_dash: "dashed" });
  line("healthy", { color: colours.healthy, alpha: 0.85 });
  line("fault", { color: colours.fault, alpha: 0.85, line_width: 1.2 });
  if (isOrbit) {
    const source = table({ x: [], y: [] }, `${name} dots`);
    plot.scatter(field("x"), field("y"), { source, color: colours.fault, size: 7 });
  }
  for (const axis of isOrbit ? plot.axes : []) axis.ticker.desired_num_ticks = 4;
  return plot;
}

function latenessChart({ steps, times, later, late }, colours) {
  const plot = figure(150, {
    ...WIDE,
    tools: "",
    toolbar_location: null,
    x_axis_label: "lateness (µs)",
    y_axis_label: "steps that began later",
    x_axis_type: "log",
    y_axis_type: "log",
    x_range: [1, 1e6],
    y_range: [0.5, 2 * Math.max(steps, 10)],
  });
  const aboveZero = later.map((count) => Math.max(count, 0.1));
  plot.step({ x: times, y: aboveZero, mode: "after", color: colours.fault });
  plot.vspan([late], { color: colours.wrong, line_dash: "dashed" });
  return plot;
}

async function showCharts({ timeline, lateness, ...portraits }, colours) {
  const side = "orbit2" in portraits ? 144 : 220;
  const charts = [
    ...(timeline ? timelinePanels(timeline, colours) : []),
    ...(lateness ? [["lateness", latenessChart(lateness, colours)]] : []),
    ...Object.keys(portraits).map((name) => [name, portraitChart(name, colours, side)]),
  ];
  if (!charts.length) return;
  // The panels share their axis of time, so all must be in one document.
  const shared = new Bokeh.Document({ roots: charts.map(([, chart]) => chart) });
  const places = charts.map(([name]) => document.getElementById(`${name}-plot`));
  await Bokeh.embed.add_document_standalone(shared, document.body, places);
}
