// One client's sessions: opens any of them as its own report, and comes back.

import { action, byId } from "./dom.js";
import { withPart } from "./edits.js";
import { forgetPlaces, leave, showSource } from "./navigation.js";
import { fetchReport, hasOwnDate } from "./requests.js";
import { keep, on, run, workOn } from "./workspace.js";

const allSessions = byId("all-sessions");

/** The inputs of a work's files, if they can be sessions in a case. */
export function partsOf(work) {
  if (!work || work.input.isExample) return undefined;
  if (work.within) return withPart(work.within.work.input, work.within.at, work.input).parts;
  return { case: work.input.parts, transcript: [work.input], journal: [work.input] }[work.kind];
}

function openSession(work, from) {
  const { file, place } = from.closest("[data-file]").dataset;
  const part = work.input.parts[file];
  // Only the other files' names may have told how to read the date in this one's.
  const given = hasOwnDate(part) ? part : { ...part, date: work.report.querySelector(`.session[data-file="${file}"]`).dataset.date };
  run(async (job) => {
    const session = await fetchReport(given, job);
    keep({ ...session, within: { work, at: Number(file), from, opened: session.input } }, job);
    if (!session.report.isConnected) return;
    leave(closeSession);
    if (place) showSource(session.report, byId(place));
    else scrollTo(0, 0);
  });
}

function closeSession() {
  const { input, within } = workOn() ?? {};
  if (!within) return;
  const { work, at, from, opened } = within;
  forgetPlaces();
  run(async (job) => {
    keep(input === opened ? work : await fetchReport(withPart(work.input, at, input), job), job);
    if (from.isConnected) from.scrollIntoView({ block: "center" });
    else scrollTo(0, 0);
    from.focus({ preventScroll: true });
  });
}

on("read", (work) => {
  if (work.kind !== "case") return;
  for (const link of work.report.querySelectorAll("a[data-file]")) {
    link.addEventListener("click", (event) => {
      event.preventDefault();
      openSession(work, link);
    });
  }
  for (const card of work.report.querySelectorAll(".session > .card")) {
    card.prepend(action("Open this session", (event) => openSession(work, event.target)));
  }
});

on("shown", (work) => (allSessions.hidden = !work?.within));

allSessions.addEventListener("click", closeSession);
