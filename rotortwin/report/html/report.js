"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const rows = [...document.querySelectorAll("#episodes tbody tr")];

function model(name) {
  return Bokeh.documents.map((each) => each.get_model_by_name(name)).find(Boolean);
}

function say(id, text) {
  document.getElementById(id).textContent = text;
}

function label(name, title, x, y) {
  say(`${name}-title`, title);
  model(name).below[0].axis_label = x;
  model(name).left[0].axis_label = y;
}

function drawSpectrum(name, title, unit, spectrum) {
  if (!model(name)) return;
  label(name, title, "frequency (Hz)", `amplitude (dB re 1 ${unit}`.trim() + ")");
  for (const key of ["healthy", "fault"]) {
    const y = spectrum[key] ?? [];
    model(`${name} ${key}`).data = { x: y.map((_, n) => spectrum.first + n * spectrum.spacing), y };
  }
}

function drawEnvelope({ title, unit, spectrum, marks, velocities }) {
  drawSpectrum("demodulated", title, unit, spectrum);
  for (const place of BEARING_PLACES) {
    const [hertz, key] = [marks[place], document.getElementById(`${place}-key`)];
    model(`demodulated ${place}`).data = { x: hertz ? [hertz, 2 * hertz, 3 * hertz] : [] };
    key.parentElement.hidden = !hertz;
    key.textContent = `${place} line, ${hertz?.toFixed(1)} Hz`;
  }
  for (const [key, words] of Object.entries(velocities)) {
    document.getElementById(`${key}-key`).textContent += words.map((each) => `, ${each}`).join("");
  }
}

// Returns paths, each a pair of x and y, as the data of one line.
function withGaps(paths) {
  const [x, y] = [0, 1].map((axis) => paths.flatMap((path) => [NaN, ...path[axis]]).slice(1));
  return { x, y };
}

function circle(radius) {
  const angles = Array.from({ length: 121 }, (_, n) => (n * Math.PI) / 60);
  return [Math.cos, Math.sin].map((part) => angles.map((angle) => radius * part(angle)));
}

function drawOrbits(name, orbits, { title, axes, centre }, edge) {
  const paths = (key) =>
    orbits.map((orbit) =>
      (orbit[key] ?? [[], []]).map((steps, axis) => steps.map((n) => orbit.centre[axis] + n * orbit.step)),
    );
  for (const key of ["healthy", "fault"]) model(`${name} ${key}`).data = withGaps(paths(key));
  // A rotor that lies in its backup bearing hardly moves, so its line would be too short to see.
  const isSmall = (path) => path.every((values) => Math.max(...values) - Math.min(...values) < edge / 12);
  const small = paths("fault").filter(isSmall);
  model(`${name} dots`).data = { x: small.map(([x]) => x[0]), y: small.map(([, y]) => y[0]) };
  const radii = new Set(orbits.map((orbit) => orbit.clearance).filter(Boolean));
  model(`${name} clearance`).data = withGaps([...radii].map(circle));
  label(name, title, ...axes);
  [model(name).x_range, model(name).y_range].forEach((range, axis) =>
    range.setv({ start: centre[axis] - edge, end: centre[axis] + edge }),
  );
}

// A healthy orbit is a dot on this scale, so each is also drawn large.
function drawClearance(orbits) {
  const radii = [...new Set(orbits.map((orbit) => Number(orbit.clearance.toPrecision(4))))];
  const { unit, step } = orbits[0];
  const title = `Measured positions, and the clearance of ${radii.join(" and ")} ${unit}`;
  const frame = { title, axes: [unit, unit], centre: [0, 0] };
  drawOrbits("clearance", orbits, frame, 1.1 * Math.max(...radii, 1000 * step));
}

function choose(row) {
  const portrait = data.portraits[rows.indexOf(row)];
  for (const each of rows) each.setAttribute("aria-selected", each === row);
  if (!document.getElementById("portrait")) return;
  say("fault-key", `${row.cells[0].textContent}, ${portrait?.from.fault ?? "not fed for long enough to draw"}`);
  say("healthy-key", `healthy, ${portrait?.from.healthy ?? "none to compare with"}`);
  document.getElementById("portrait-plots").style.visibility = portrait ? "" : "hidden";
  if (!portrait) return;
  const { channel, unit, whole, line } = portrait.spectrum;
  drawSpectrum("spectrum", `Spectrum of ${channel}`, unit, whole);
  drawSpectrum("line", portrait.envelope ? "Its whole band" : "Around its strongest line", unit, line);
  portrait.orbits.forEach((orbit, n) => drawOrbits(`orbit${n}`, [orbit], orbit, 1100 * orbit.step));
  if (model("clearance")) drawClearance(portrait.orbits.filter((orbit) => orbit.clearance));
  if (portrait.envelope) drawEnvelope(portrait.envelope);
}

function showTime(middle, length) {
  const [first, last] = model("time").bounds;
  const start = Math.max(first, Math.min(middle - length / 2, last - length));
  model("time").setv({ start, end: Math.min(last, start + length) });
}

function move(scale, shift) {
  const { start, end } = model("time");
  showTime((start + end) / 2 + shift * (end - start), Math.max(scale * (end - start), 1e-3));
}

function zoomTo(what, from, to) {
  showTime((from + to) / 2, to - from + Math.max(4, to - from));
  model("chosen").data = { x: [from, to] };
  const times = [...new Set([from, to].map((time) => time.toFixed(3)))];
  say("chosen-key", `the chosen ${what}, ${times.join(" to ")} s`);
  document.getElementById("chosen-key").parentElement.hidden = false;
  document.getElementById("timeline").scrollIntoView({ block: "nearest" });
}

// On a phone, report.css shows these in place of the table's head.
function repeatHeadings() {
  for (const cell of document.querySelectorAll(".rows td")) {
    const heading = cell.closest("table").tHead.rows[0].cells[cell.cellIndex].textContent;
    if (heading && heading !== "fault") cell.dataset.heading = heading;
  }
}

async function start() {
  repeatHeadings();
  await showCharts(data.plots, data.colours);
  for (const row of rows) {
    row.onclick = row.onfocus = () => choose(row);
  }
  for (const button of document.querySelectorAll("button[data-from]")) {
    button.onclick = () => zoomTo(button.dataset.what, Number(button.dataset.from), Number(button.dataset.to));
  }
  for (const button of document.querySelectorAll("#zoom button")) {
    button.onclick = () => move(Number(button.dataset.scale ?? 1), Number(button.dataset.shift ?? 0));
  }
  const first = rows.find((row) => row.querySelector(".bad")) ?? rows[0];
  if (first) {
    choose(first);
    first.closest(".scroll").scrollTop = first.offsetTop - 3 * first.offsetHeight;
  }
  document.body.dataset.drawn = "yes";
}

start();
