// Asks for the state, one request at a time, and shows it.

import { showLanes } from "./lanes.js";
import { drawMap } from "./map.js";
import { $, ask, breakable, element, figure, fill, setText, swatch, toned } from "./parts.js";
import { drawPlot, SERIES_COLOURS } from "./plots.js";
import { showResults } from "./results.js";
import { labelColour } from "./timeline.js";

const POLL_MS = 200;
const RETRY_MS = 1000;
const PAUSED_AFTER_MS = 3000;

const machine = new URLSearchParams(location.search).get("machine");
const query = machine ? `?${new URLSearchParams({ machine })}` : "";
/** The server's last answer. The status and the outcomes always follow it. */
let latest = { status: "connecting", message: [] };
/** What the picture shows, which Hold keeps. */
let view = latest;
let held = false;

/** A section with nothing to say is not shown. */
function fillSection(selector, children) {
  fill($(selector), children);
  $(selector).closest("section").hidden = !children.length;
}

/** Of several faults at once, each has a line. */
function tile({ name, value, note, label, bad }) {
  const mark = (each) => element("span", "", swatch(labelColour(each, view.colours)), ...breakable(each));
  const strong = element("strong", bad && "bad", ...(label ? label.split("+").map(mark) : [value]));
  return element("div", "", element("small", "", name), strong, element("small", "", note));
}

function heading(names) {
  return element("tr", "", ...names.map((name) => element("th", "", ...breakable(name))));
}

function confusionRow([actual, cells]) {
  const total = cells.reduce((sum, [count]) => sum + count, 0);
  const cell = ([count, right]) => {
    if (!count) return element("td");
    const made = element("td", right ? "right" : "wrong", count);
    made.style.setProperty("--share", `${Math.round(18 + (27 * count) / total)}%`);
    return made;
  };
  return element("tr", "", element("th", "", ...breakable(actual)), ...cells.map(cell));
}

function plotHeading({ kind, title, unit, note, series }) {
  const names = series.map(({ name }) => name);
  const keys = kind === "orbit" ? [`${names[0]}, ${names[1]}`, "1×"] : names;
  const key = (name, index) => element("small", "", swatch(SERIES_COLOURS[index]), name);
  const axes = kind === "orbit" ? [] : [element("small", "", note ? `${unit}, ${note}` : unit)];
  return [element("span", "", title), ...axes, ...(keys.length > 1 ? keys.map(key) : [])];
}

function showPlots() {
  const holder = $("#plots");
  const layout = JSON.stringify([view.run, view.plots.map((plot) => plot.title)]);
  if (holder.dataset.layout !== layout) {
    holder.dataset.layout = layout;
    const section = ({ kind, title }) => {
      const canvas = Object.assign(element("canvas"), { role: "img", ariaLabel: title });
      return element("section", kind, element("h2"), canvas);
    };
    holder.replaceChildren(...view.plots.map(section));
  }
  view.plots.forEach((plot, index) => {
    const [title, canvas] = holder.children[index].children;
    fill(title, plotHeading(plot));
    drawPlot(canvas, plot);
  });
}

function showMap() {
  $("#map").closest("section").hidden = !view.map;
  if (!view.map) return;
  setText($("#winner"), view.map.note);
  drawMap($("#map"), view.map, view.colours);
}

function showPicture() {
  $("#scenario").textContent = [machine, view.scenario].filter(Boolean).join(": ");
  fill($("#about"), (view.about ?? []).map(figure));
  // Between two runs the last picture stays, so that the reader keeps the scroll and the focus.
  if (view.tiles || view.status !== "waiting") $("main").hidden = !view.tiles;
  if (!view.tiles) return;

  // A monitor has no score, and a run has no saved alarms.
  const { confusion = { columns: [], rows: [] }, episodes = [], timed = [], alarms = [] } = view;
  fill($("#tiles"), view.tiles.map(tile));
  const { columns, rows } = confusion;
  fillSection("#confusion", rows.length ? [heading(["", ...columns]), ...rows.map(confusionRow)] : []);
  const row = (cells) => element("tr", "", ...cells.map(([text, bad]) => element("td", bad && "bad", ...breakable(text))));
  const top = heading(["fault", "onset", "detected after", "identified after"]);
  fillSection("#episodes", episodes.length ? [top, ...episodes.map(row)] : []);
  const timedTop = heading(["fault", "onset", "may trip", "tripped after", "finding"]);
  fillSection("#timed", timed.length ? [timedTop, ...timed.map(row)] : []);
  const plainRow = (texts) => row(texts.map((text) => [text]));
  fillSection("#alarms", alarms.map(plainRow));
  fillSection("#lines", view.lines.map(plainRow));
  for (const name of ["machine", "timing", "link"]) fillSection(`#${name}`, (view[name] ?? []).map(figure));
  setText($("#lanes"), view.timeline.truth ? "Truth and verdict" : "Verdict");
  showMap(); // first, since it takes its room from the timeline
  showLanes(view);
  showPlots();
}

function showStatus(status, trouble = "") {
  for (const [selector, text] of [["#status", status], ["#trouble", trouble]]) {
    setText(toned($(selector), status), text);
  }
  $("#trouble").hidden = !trouble;
  $("#login").hidden = status !== "hidden";
  $("main").classList.toggle("stale", ["disconnected", "paused"].includes(status) || !view.tiles);
  const flags = (latest.flags ?? []).map(([text]) => text);
  document.title = [...flags, status, machine, latest.scenario, "rotortwin"].filter(Boolean).join(" · ");
}

function showLoss(refusal, heardAt) {
  // The server ends with the command, once the last run has its outcome.
  if (latest.over) return showStatus(latest.status);
  const since = heardAt ? ` This is what it last sent, at ${heardAt.toLocaleTimeString()}.` : "";
  const gone = `The server has gone, or does not answer.${since} The page resumes when it is back.`;
  showStatus(latest.final ? latest.status : "disconnected", refusal || gone);
}

function catchUp() {
  if (held || view === latest || document.hidden) return;
  view = latest;
  showPicture();
}

async function follow() {
  let [lastText, changedAt, heardAt] = ["", 0, null];
  for (;;) {
    const { text, refusal } = await ask(`state.json${query}`);
    const isConnected = text !== undefined;
    if (isConnected) heardAt = new Date();
    if (isConnected && text !== lastText) [lastText, changedAt, latest] = [text, performance.now(), JSON.parse(text)];
    showResults(latest, isConnected);
    catchUp();
    if (!isConnected) {
      showLoss(refusal, heardAt);
    } else if (latest.status === "running" && performance.now() - changedAt > PAUSED_AFTER_MS) {
      showStatus("paused", "The run has stopped advancing. In lockstep it waits for the board.");
    } else {
      showStatus(latest.status);
    }
    // No slower in a hidden tab, which the browser slows down enough: it would miss the outcome.
    await new Promise((resolve) => setTimeout(resolve, isConnected ? POLL_MS : RETRY_MS));
  }
}

$("#plant").hidden = !machine;
$("#login").href = `login${query}`;
$("#hold").addEventListener("click", () => {
  held = !held;
  $("#hold").setAttribute("aria-pressed", held);
  $("#held").hidden = !held;
  catchUp();
});
document.addEventListener("visibilitychange", catchUp);
addEventListener("resize", showPicture);
for (const media of ["(prefers-color-scheme: dark)", "print"]) matchMedia(media).addEventListener("change", showPicture);
follow().catch((error) => {
  showStatus("disconnected", `The page has stopped (${error}). Reload it.`);
  throw error;
});
