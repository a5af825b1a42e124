// One client's sessions: opens any of them as its own report, comes back, and sets their dates.

import { action, ask, byId, element } from "./dom.js";
import { withPart } from "./edits.js";
import { forgetPlaces, leave, showSource } from "./navigation.js";
import { fetchReport } from "./requests.js";
import { keep, on, revise, run, workOn } from "./workspace.js";

const [allSessions, setDates] = ["all-sessions", "set-dates"].map(byId);

/** The inputs of a work's files, if they can be sessions in a case. */
export function partsOf(work) {
  if (!work || work.input.isExample) return undefined;
  if (work.within) return withPart(work.within.work.input, work.within.at, work.input).parts;
  return { case: work.input.parts, transcript: [work.input], journal: [work.input] }[work.kind];
}

function openSession(work, from) {
  const { file, index } = from.closest("[data-file]").dataset;
  run(async (job) => {
    const within = { work, at: Number(file), from };
    const session = { ...(await fetchReport(work.input.parts[file], job)), within };
    keep(session, job);
    if (!session.report.isConnected) return;
    leave(closeSession);
    if (index) showSource(session.report, byId(`p-${index}`));
    else scrollTo(0, 0);
  });
}

function closeSession() {
  const { input, within } = workOn() ?? {};
  if (!within) return;
  const { work, at, from } = within;
  forgetPlaces();
  run(async (job) => {
    const isSame = input === work.input.parts[at];
    keep(isSame ? work : await fetchReport(withPart(work.input, at, input), job), job);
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
  for (const words of work.notices) work.report.querySelector(".report-head").after(element("p", { className: "note" }, words));
});

on("shown", (work) => {
  allSessions.hidden = !work?.within;
  setDates.hidden = work?.kind !== "case";
});

allSessions.addEventListener("click", closeSession);

setDates.addEventListener("click", async () => {
  const work = workOn();
  const fields = [...work.report.querySelectorAll(".session")].map(({ dataset: { file, date } }) =>
    element("input", { type: "date", name: file, defaultValue: date, max: "9999-12-31" }),
  );
  const labelled = (field) => element("label", { className: "field" }, work.input.parts[field.name].file.name, field);
  byId("date-fields").replaceChildren(...fields.map(labelled));
  const answer = await ask(byId("dates-dialog"));
  byId("date-fields").replaceChildren();
  if (!answer) return;
  const dated = (input, { name, value }) => withPart(input, Number(name), { ...input.parts[name], date: value });
  revise(work, fields.filter((field) => field.value !== field.defaultValue).reduce(dated, work.input));
});
