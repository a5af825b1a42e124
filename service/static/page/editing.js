// Lets the user dismiss a flag, drop a quotation, and add lines of their own.

import { action, ask, byId } from "./dom.js";
import { inFile, placeOf, withChange, withQuotation } from "./edits.js";
import { on, revise, workOn } from "./workspace.js";

const ownLines = byId("own-lines");
const dialog = byId("lines-dialog");

/** In a case, the edit is made to the file that `holder` names. */
function addButton(work, holder, words, edit) {
  const shown = (report) => [...report.querySelectorAll(".action")].filter((button) => button.checkVisibility());
  const button = action(words, () => {
    const position = shown(work.report).indexOf(button);
    revise(work, inFile(work.input, holder.dataset.file, edit), (report) => shown(report)[position]);
  });
  (holder.matches(".line") ? holder.lastElementChild : holder).append(button);
}

function dismissal({ flag, aside, flagLabel }) {
  if (flagLabel) return { field: "dismissed_labels", value: flagLabel };
  return aside ? { field: "dismissed_aside", value: Number(aside) } : { field: "dismissed", value: Number(flag) };
}

/** A flag's line in the note has none of its words, so they come from the same flag in the report. */
function flaggedWords(report, { file, flag, aside, flagLabel }) {
  const card = [...report.querySelectorAll(".flag")].find(
    ({ dataset: own }) => own.file === file && own.flag === flag && own.aside === aside && own.flagLabel === flagLabel,
  );
  return (card.querySelector("strong") ?? card.querySelector("blockquote, .words")).textContent.trim();
}

on("read", (work) => {
  const { report } = work;
  for (const flag of report.querySelectorAll("[data-flag], [data-aside], [data-flag-label]")) {
    const words = flag.querySelectorAll(".chip.first").length > 1 ? "Dismiss these flags" : "Dismiss this flag";
    addButton(work, flag, words, (input) => withChange(input, { ...dismissal(flag.dataset), words: flaggedWords(report, flag.dataset) }));
  }
  for (const quotation of report.querySelectorAll("[data-quotation]")) {
    const [place, words] = [placeOf(quotation.dataset.quotation), quotation.querySelector("a").textContent];
    addButton(work, quotation, "Drop", (input) => withQuotation(input, ["dropped"], place, words));
  }
});

on("shown", (work) => (ownLines.hidden = work?.kind === "photo"));

ownLines.addEventListener("click", async () => {
  const work = workOn();
  const box = dialog.querySelector("textarea");
  box.value = work.draft ?? work.input.lines ?? "";
  const answer = await ask(dialog);
  work.draft = box.value; // so that a slip of the Escape key or a failed request loses nothing
  if (answer) revise(work, { ...work.input, lines: box.value.trim() });
  box.value = "";
});
