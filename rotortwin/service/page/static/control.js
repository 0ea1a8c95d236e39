// The panel that steers a machine and breaks it by hand. The server checks every order.

import { $, ask, element, setText } from "./parts.js";
import { secretHeaders } from "./secret.js";

const POLL_MS = 400;
const IDLE_MS = 3000;
const ORDER_TIMEOUT_MS = 15000;
const SLIDER_STEPS = 100;
const UNANSWERED = "The server did not answer. The order may not have been carried out.";

const machine = new URLSearchParams(location.search).get("machine");
const query = machine ? `?${new URLSearchParams({ machine })}` : "";
const section = $("#control");
let built = "";
/** Each is given the latest state, and brings one part of the panel up to date. */
let followers = [];
let state = {};
let queue = Promise.resolve();
/** The latest order of each control that has one under way. */
const pending = new Map();

function make(tag, properties, ...children) {
  return Object.assign(element(tag, "", ...children), properties);
}

const button = (text, onclick) => make("button", { type: "button", onclick }, text);
const words = (name) => name.replaceAll("_", " ");
const withUnit = (value, { unit }) => `${Number(value)} ${unit}`.trim();
const answerLine = () => make("p", { className: "answer", role: "status" });

async function post(order) {
  try {
    const response = await fetch(new URL(`control${query}`, location.origin + location.pathname), {
      method: "POST",
      headers: { ...secretHeaders(), "Content-Type": "application/json" },
      body: JSON.stringify(order),
      signal: AbortSignal.timeout(ORDER_TIMEOUT_MS),
    });
    return response.ok ? "" : `Refused: ${await response.text()}`;
  } catch {
    return UNANSWERED;
  }
}

/** Orders go one at a time. Of those that wait with one `key`, only the latest is sent. */
function send(key, order, answer, done) {
  pending.set(key, order);
  setText(answer, "Sending…");
  answer.classList.remove("bad");
  queue = queue.then(async () => {
    if (pending.get(key) !== order) return;
    const refusal = await post(order);
    await look();
    if (pending.get(key) !== order) return;
    pending.delete(key);
    for (const other of section.querySelectorAll(".answer")) setText(other, other === answer ? refusal || done : "");
    answer.classList.toggle("bad", Boolean(refusal));
    followers.forEach((follow) => follow());
  });
}

function numberField(field, value = "") {
  const input = make("input", { type: "number", step: "any", name: field.name, value: value ?? "" });
  const name = element("span", "", words(field.name));
  return [element("label", "number", name, input, element("span", "unit", field.unit)), input];
}

function hint({ meaning, low, high, unit }) {
  return element("small", "", low === null || high === null ? meaning : `${meaning} (${low} to ${`${high} ${unit}`.trim()})`);
}

function setting(field) {
  const { name, low, high, unit } = field;
  const [label, input] = numberField(field);
  const answer = answerLine();
  const hasEnds = low !== null && high !== null && high > low;
  const step = unit ? `1e${Math.round(Math.log10((high - low) / SLIDER_STEPS))}` : 1;
  const slider = make("input", { type: "range", ariaLabel: words(name), hidden: !hasEnds });
  if (hasEnds) Object.assign(slider, { min: low, max: high, step });
  let isEdited = false;
  const set = ({ target }) => {
    isEdited = false;
    if (target.value === "") return;
    const value = withUnit(target.value, field);
    send(name, { entry: { [name]: value } }, answer, `Set the ${words(name)} to ${value}.`);
  };
  for (const each of [input, slider]) {
    each.onchange = set;
    each.onblur = () => (isEdited = false);
    each.oninput = () => {
      isEdited = true;
      (each === input ? slider : input).value = each.value;
    };
  }
  followers.push(() => {
    const value = String(state.values[name] ?? "");
    // Setting the same text again would drop the selection of someone who is about to type.
    if (!isEdited && !pending.has(name) && input.value !== value) input.value = slider.value = value;
  });
  return element("div", "setting", label, slider, hint(field), answer);
}

function machinePart({ switch: name, settings, site }) {
  const answer = answerLine();
  const buttons = element("div", "buttons");
  if (name) {
    const power = element("strong", "power");
    const turn = (value, done) => () => send(name, { entry: { [name]: value } }, answer, done);
    buttons.append(button("Start", turn("1", "Started.")), button("Stop", turn("0", "Stopped.")), power);
    followers.push(() => setText(power, state.tripped ? "tripped" : state.values[name] ? "running" : "stopped"));
  }
  const fresh = () => send("fresh", { fresh: true }, answer, "A new run has begun, with a healthy machine.");
  buttons.append(button("New run", fresh));
  const surroundings = make("details", { hidden: !site.length }, element("summary", "", "Supply and surroundings"));
  const caution = "With any of these values the truth stays healthy, so an alarm counts as false. " +
    "To test an alarm for a bad supply, inject a fault.";
  surroundings.append(element("small", "", caution), ...site.map(setting));
  return element("div", "", buttons, answer, ...settings.map(setting), surroundings);
}

function choice(name, values) {
  const select = make("select", { name }, ...values.map((value) => make("option", { value }, value)));
  return [make("label", { hidden: !values.length }, element("span", "", name), select), select];
}

/** Return the fields of one kind of fault, and what reads the entry from them. */
function faultFields({ name, meaning, places, severity, options }) {
  const [placeLabel, place] = choice("place", places);
  const inputs = new Map();
  const row = (field, value) => {
    const [label, input] = numberField(field, value);
    inputs.set(field, input);
    return element("div", "", label, hint(field));
  };
  const more = element("details", "", element("summary", "", "More options"), ...options.map((each) => row(each)));
  const parts = [element("small", "", meaning), placeLabel, ...(severity ? [row(severity, severity.suggested)] : []), more];
  const read = () => {
    const given = [...inputs].filter(([, input]) => input.value !== "");
    const keys = given.map(([field, input]) => [field.name, withUnit(input.value, field)]);
    return { inject: places.length ? `${name}/${place.value}` : name, ...Object.fromEntries(keys) };
  };
  return [parts, read];
}

function faultsThatAreOn(answer, takesFocus) {
  const list = make("ul", { ariaLabel: "Faults that are on" });
  const row = ([label, text]) => {
    const clear = button("Clear", () => send(label, { entry: { clear: label } }, answer, `Cleared ${label}.`));
    clear.ariaLabel = `Clear ${label}`;
    return element("li", "", element("strong", "", text), clear);
  };
  let shown = "";
  followers.push(() => {
    if (shown === (shown = JSON.stringify(state.on))) return;
    if (list.contains(document.activeElement)) takesFocus.focus();
    list.replaceChildren(...state.on.map(row));
  });
  return list;
}

function faultPart({ faults }) {
  const [kindLabel, kind] = choice("fault", faults.map(({ name }) => name));
  const [fields, answer] = [element("div", "fields"), answerLine()];
  const inject = make("button", { type: "submit" }, "Inject");
  const form = element("form", "", kindLabel, fields, element("div", "buttons", inject), answer);
  let read;
  kind.onchange = () => {
    const [parts, reader] = faultFields(faults[kind.selectedIndex]);
    fields.replaceChildren(...parts);
    read = reader;
  };
  kind.onchange();
  form.onsubmit = (event) => {
    event.preventDefault();
    const entry = read();
    // A fault that is on begins anew, at its new severity.
    const anew = state.on.some(([label]) => label === entry.inject) ? { clear: entry.inject } : {};
    send(entry.inject, { entry: { ...anew, ...entry } }, answer, `Injected ${entry.inject}.`);
  };
  form.append(faultsThatAreOn(answer, inject));
  return form;
}

function show({ refusal, form, ...now }) {
  const layout = JSON.stringify(refusal ?? form);
  if (layout !== built) {
    [built, followers] = [layout, []];
    const parts = refusal ? [element("p", "", refusal)] : [machinePart(form), ...(form.faults.length ? [faultPart(form)] : [])];
    section.replaceChildren(element("h2", "", "Break it by hand"), element("div", "parts", ...parts));
  }
  state = now;
  followers.forEach((follow) => follow());
}

/** Between two runs, and while the server is away, the panel stays as it is. */
async function look() {
  const { text } = await ask(`control.json${query}`);
  const told = JSON.parse(text ?? "{}");
  if (told.refusal || told.form) show(told);
  section.hidden = told.absent || !built;
  return told;
}

addEventListener("hashchange", look);
for (;;) {
  const { absent, refusal } = await (queue = queue.then(look));
  await new Promise((resolve) => setTimeout(resolve, absent || refusal || document.hidden ? IDLE_MS : POLL_MS));
}
