// Shows outcomes: the present run's, the past runs', and that of them all.

import { $, element, fill, pill, setText, toned } from "./parts.js";

const machine = new URLSearchParams(location.search).get("machine");

/** A link is offered only while the server can answer it. The file outlasts the server. */
function report(kept, links) {
  if (!kept || !(links || kept.file)) return [];
  const link = element("a", "", `Open the report of run ${kept.run}`);
  const query = new URLSearchParams({ ...(machine && { machine }), run: kept.run });
  Object.assign(link, { href: `report?${query}`, target: "_blank", rel: "noopener noreferrer" });
  const file = kept.file ? [element("span", "", "The report is in ", element("code", "", kept.file))] : [];
  return [element("div", "report", ...(links ? [link] : []), ...file)];
}

function pastRun({ title, status, note, reasons, report: kept }, links) {
  const heading = element("h3", "", pill([status, status]), title, element("small", "", note));
  return element("article", "", heading, ...reasons.map((text) => element("p", "", text)), ...report(kept, links));
}

function box(selector, tone, children) {
  fill(toned($(selector), tone ?? ""), children);
  $(selector).hidden = !children.length;
}

export function showResults(view, isConnected) {
  const { flags = [], message, overall, runs = [], unlisted = "" } = view;
  const links = view.links && isConnected;
  const entry = (run) => pastRun(run, links);
  fill($("#flags"), flags.map(pill));
  box("#overall", overall?.tone, overall ? [element("p", "", overall.text), ...overall.runs.map(entry)] : []);
  box("#message", view.tone ?? view.status, [...message.map((text) => element("p", "", text)), ...report(view.report, links)]);
  fill($("#runs"), runs.map(entry));
  setText($("#unlisted"), unlisted);
  $("#past").hidden = $("#to-past").hidden = !runs.length;
}
