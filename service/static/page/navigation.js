// Leads from a point, a quotation or a label to its words, and back. The address and the history stay as they are.

import { byId, rove } from "./dom.js";

const back = byId("back");
let origin;

export function makeNavigable(report) {
  for (const group of report.querySelectorAll(".plot, .lane, .passage")) {
    rove([...group.querySelectorAll(".point, .sentence, a.chip")]);
  }
  report.addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='#']");
    if (!link) return;
    event.preventDefault();
    follow(report, link);
  });
  for (const type of ["pointerover", "focusin"]) {
    report.addEventListener(type, (event) => mark(report, "behind", evidence(event.target)));
  }
}

export function forgetOrigin() {
  back.hidden = true;
  origin = undefined;
}

function follow(report, link) {
  const target = byId(link.getAttribute("href").slice(1));
  const { top, bottom } = target.getBoundingClientRect();
  mark(report, "visited", [target, ...evidence(link)]);
  if (top < 0 || bottom > innerHeight) {
    target.scrollIntoView({ block: "start" });
    origin = link;
    back.hidden = false;
  }
  if (!target.hasAttribute("tabindex")) target.tabIndex = -1;
  target.focus({ preventScroll: true });
}

function evidence(node) {
  return (node.closest("[data-evidence]")?.dataset.evidence.split(" ") ?? []).filter(Boolean).map(byId);
}

function mark(report, name, nodes) {
  for (const node of [...report.getElementsByClassName(name)]) node.classList.remove(name);
  for (const node of nodes) node.classList.add(name);
}

function goBack() {
  origin?.scrollIntoView({ block: "center" });
  origin?.focus({ preventScroll: true });
  forgetOrigin();
}

back.addEventListener("click", goBack);
addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !document.querySelector("dialog[open]")) goBack();
});
