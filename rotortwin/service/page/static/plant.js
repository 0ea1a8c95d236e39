// The overview of a plant: a card for each machine, which leads to its own page.

import { $, ask, element, figure, fill, pill, setText } from "./parts.js";

const POLL_MS = 1000;
const GONE = "The server has gone, or does not answer. The page resumes when it is back.";

function card({ name }) {
  const link = element("a", "", name);
  link.href = `./?${new URLSearchParams({ machine: name })}`;
  const heading = element("h2", "", link, element("span", "status"));
  return element("li", "", heading, element("div", "flags"), element("small"), element("dl"), element("div", "failures"));
}

function show(machines) {
  const list = $("#machines");
  const names = machines.map(({ name }) => name).join();
  // A card is made once, so that the keyboard's focus stays on its link.
  if (list.dataset.names !== names) {
    list.dataset.names = names;
    list.replaceChildren(...machines.map(card));
  }
  machines.forEach(({ status, note, figures = [], flags = [], failures = [] }, index) => {
    const shown = list.children[index];
    shown.dataset.status = status;
    setText(shown.querySelector("h2 .status"), status);
    setText(shown.querySelector("small"), note);
    fill(shown.querySelector("dl"), figures.map(figure));
    fill(shown.querySelector(".flags"), flags.map(pill));
    fill(shown.querySelector(".failures"), failures.map((text) => element("p", "", text)));
    shown.classList.toggle("troubled", failures.length > 0);
  });
  const troubled = machines.filter(({ failures }) => failures?.length).length;
  const flag = troubled ? [`${troubled} with a failure or an error`] : [];
  fill($("#flags"), flag.map((text) => pill([text, "fail"])));
  document.title = [...flag, "rotortwin"].join(" · ");
  setText($("#count"), machines.length === 1 ? "1 machine" : `${machines.length} machines`);
  $("#login").hidden = !machines.some(({ status }) => status === "hidden");
}

for (;;) {
  const { text, refusal } = await ask("plant.json");
  if (text) show(JSON.parse(text));
  setText($("#trouble"), text ? "" : refusal || GONE);
  $("#trouble").hidden = Boolean(text);
  $("main").classList.toggle("stale", !text);
  await new Promise((resolve) => setTimeout(resolve, POLL_MS));
}
