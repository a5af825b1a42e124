// Holds each tab's work, and shows it. Work is replaced only by a whole new report, and only if the user agrees.

import { byId, confirmed } from "./dom.js";
import { hideProblem, runJob } from "./jobs.js";
import { forgetPlaces, reveal } from "./navigation.js";
import { fetchReport } from "./requests.js";

export const tabs = [...document.querySelectorAll("[role=tab]")];

/**
 * By tab: `{ input, kind, report, html, name }`, and for a session opened from a case, `within: { work, at, from, opened }`.
 * Nothing outlives the page.
 */
const works = new Map();
const listeners = { read: [], shown: [] };
let selected = "transcript";

export const selectedTab = () => selected;
export const workOn = (tab = selected) => works.get(tab);
export const tabOf = ({ kind, within }) => (within || kind === "case" ? "transcript" : kind);

/** `read` comes once for each new report. `shown` comes whenever a tab is drawn, with its work if it has any. */
export const on = (event, listener) => listeners[event].push(listener);

/** Whether it would be a loss: anything but an example as it came. */
export function isOwn(work) {
  return Boolean(work) && (!work.input.isExample || isEdited(work.input));
}

export const isEdited = ({ changes, lines, date }) => Boolean(changes?.length || lines || date);

export function selectTab(chosen) {
  if (chosen !== selected) {
    forgetPlaces();
    hideProblem();
  }
  selected = chosen;
  for (const tab of tabs) {
    const isSelected = tab.dataset.kind === selected;
    tab.setAttribute("aria-selected", isSelected);
    tab.tabIndex = isSelected ? 0 : -1;
    tab.classList.toggle("holds-report", !isSelected && works.has(tab.dataset.kind));
    byId(`panel-${tab.dataset.kind}`).hidden = !isSelected;
  }
  const work = workOn();
  document.body.classList.toggle("has-report", Boolean(work));
  if (!work?.report.isConnected) byId("result").replaceChildren(work?.report ?? "");
  for (const listener of listeners.shown) listener(work);
}

export function clear(tab = selected) {
  works.delete(tab);
  if (tab === "text") byId("text").value = "";
  forgetPlaces();
  hideProblem();
  selectTab(selected);
}

/** Runs a job that may end in `keep`. However it ends, the controls then match the report. */
export async function run(task) {
  const tab = selected;
  await runJob((job) => task({ ...job, tab }));
  selectTab(selected);
}

/** Puts work on its tab, and goes there unless the user has moved on while it was read. */
export function keep(work, job) {
  job.signal.throwIfAborted();
  if (!work.isPrepared) for (const listener of listeners.read) listener(work);
  work.isPrepared = true;
  works.set(tabOf(work), work);
  job.finish();
  selectTab(job.tab === selected ? tabOf(work) : selected);
  work.report.querySelector("h2").focus({ preventScroll: true });
}

/** Reads the same work again with a changed input. `find` gives the element in a report at which the user stays. */
export function revise(work, input, find = () => undefined) {
  const top = find(work.report)?.getBoundingClientRect().top;
  return run(async (job) => {
    const next = { ...(await fetchReport(input, job)), within: work.within };
    next.report.classList.toggle("as-note", work.report.classList.contains("as-note"));
    const isMoved = tabOf(next) !== tabOf(work);
    if (isMoved && isOwn(workOn(tabOf(next))) && !(await confirmReplacing(tabOf(next)))) return;
    keep(next, job);
    if (isMoved) clear(tabOf(work));
    const place = find(next.report);
    if (!place?.isConnected) return;
    reveal(place);
    place.focus({ preventScroll: true });
    scrollBy(0, place.getBoundingClientRect().top - top);
  });
}

export function confirmReplacing(tab, other) {
  const title = `Replace what is open on the ${byId(`tab-${tab}`).textContent} tab?`;
  return confirmed(title, "It will be lost, with your changes to it, unless you have saved it.", "Replace it", other);
}
