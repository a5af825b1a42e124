// Lets the user set a session's date, or those of all one client's files.

import { ask, byId, element } from "./dom.js";
import { inFile } from "./edits.js";
import { on, revise, workOn } from "./workspace.js";

const opener = byId("set-dates");

on("shown", (work) => {
  opener.hidden = !["case", "transcript"].includes(work?.kind);
  opener.textContent = work?.kind === "case" ? "Set the dates" : "Set the date";
});

/** A copy takes its original's date, or it would become a session of its own. */
function datedFiles({ kind, report, input }) {
  if (kind !== "case") return [{ name: input.file.name, date: report.dataset.date, files: [undefined] }];
  return [...report.querySelectorAll(".session")].map(({ dataset: { file, copies, date } }) => ({
    name: input.parts[file].file.name,
    date,
    files: [file, ...JSON.parse(copies)],
  }));
}

opener.addEventListener("click", async () => {
  const work = workOn();
  const rows = datedFiles(work).map((row) => ({ ...row, field: element("input", { type: "date", value: row.date, max: "9999-12-31" }) }));
  byId("dates-title").textContent = rows.length > 1 ? "When was each session?" : "When was the session?";
  byId("date-fields").replaceChildren(...rows.map(({ name, field }) => element("label", { className: "field" }, name, field)));
  const answer = await ask(byId("dates-dialog"));
  byId("date-fields").replaceChildren();
  let { input } = work;
  for (const { date, files, field } of rows) {
    if (field.value !== date) for (const file of files) input = inFile(input, file, (own) => ({ ...own, date: field.value }));
  }
  if (answer && input !== work.input) revise(work, input);
});
