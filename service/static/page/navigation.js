// Leads from a point, a quotation or a label to its words, and back. The browser's history holds only a count of steps.

import { byId, rove } from "./dom.js";

const [back, next] = ["back", "next"].map(byId);
/** For each step in the history, a function that returns to where the user was. */
let returns = [];
let depth = history.state?.depth ?? 0;

export function makeNavigable(report) {
  for (const group of report.querySelectorAll(".plot, .lane, .stretches, .passage")) {
    rove([...group.querySelectorAll(".point, .stretch, .sentence, a.chip")]);
  }
  report.addEventListener("focusin", ({ target }) => target.matches(".point") && scrollToPoint(target));
  report.addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='#']");
    if (!link || event.defaultPrevented) return;
    event.preventDefault();
    follow(report, link);
  });
  for (const type of ["pointerover", "focusin"]) {
    report.addEventListener(type, (event) => mark(report, "behind", evidence(event.target)));
  }
}

/** Adds a step to the history, from which Back calls `comeBack`. */
export function leave(comeBack) {
  returns[depth] = comeBack;
  history.pushState({ depth: ++depth }, "");
  back.hidden = false;
}

export function forgetPlaces() {
  returns = [];
  back.hidden = next.hidden = true;
}

/** Opens whatever hides a node: a closed section, or the choice between the note and the report. */
export function reveal(node) {
  node.closest(".report").classList.toggle("as-note", Boolean(node.closest(".sheet")));
  for (let part = node.closest("details"); part; part = part.parentElement.closest("details")) part.open = true;
}

export function showSource(report, target) {
  reveal(target);
  mark(report, "visited", [target]);
  const { top, bottom } = target.getBoundingClientRect();
  if (top < 0 || bottom > innerHeight) target.scrollIntoView({ block: "start" });
  if (!target.hasAttribute("tabindex")) target.tabIndex = -1;
  target.focus({ preventScroll: true });
}

function follow(report, link) {
  const target = byId(link.getAttribute("href").slice(1));
  if (link.matches(".stretch")) return target.scrollIntoView({ block: "nearest", inline: "start" });
  const top = scrollY;
  leave(() => {
    // An edit since then has drawn the report again, without this link.
    if (link.isConnected) reveal(link);
    scrollTo(0, top);
    link.focus({ preventScroll: true });
  });
  next.hidden = true;
  if (evidence(link).length) stepThrough(link);
  else showSource(report, target);
}

/** A label leads to each of its sentences in turn, and "Next" saves going back to it. */
function stepThrough(label) {
  const behind = evidence(label);
  const step = Number(label.dataset.step ?? 0) % behind.length;
  label.dataset.step = step + 1;
  showSource(behind[step].closest(".report"), behind[step]);
  Object.assign(next, { hidden: behind.length < 2, textContent: `${step + 1} of ${behind.length} · Next`, onclick: () => stepThrough(label) });
}

/** Firefox does not scroll sideways to a link within an SVG when it takes the focus. */
function scrollToPoint(point) {
  const scroller = point.closest(".scroller");
  const [own, view, names] = [point, scroller, scroller.querySelector(".lane-name")].map((part) => part.getBoundingClientRect());
  if (own.right < names.right || own.left > view.right) scroller.scrollBy(own.left - (names.right + view.right) / 2, 0);
}

function evidence(node) {
  return (node.closest("[data-evidence]")?.dataset.evidence.split(" ") ?? []).filter(Boolean).map(byId);
}

function mark(report, name, nodes) {
  for (const node of [...report.getElementsByClassName(name)]) node.classList.remove(name);
  for (const node of nodes) node.classList.add(name);
}

history.scrollRestoration = "manual";
addEventListener("popstate", ({ state }) => {
  const undone = returns.slice(state?.depth ?? 0, depth).reverse();
  depth = state?.depth ?? 0;
  back.hidden = !returns[depth - 1];
  next.hidden = true;
  undone.forEach((comeBack) => comeBack());
});
back.addEventListener("click", () => history.back());
addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !back.hidden && !document.querySelector("dialog[open]")) history.back();
});
