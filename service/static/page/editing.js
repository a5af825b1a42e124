// Lets the user dismiss a flag, drop a quotation, and give the note a date and lines of their own.

import { action, ask, byId } from "./dom.js";
import { placeOf, withChange, withPart, withQuotation } from "./edits.js";
import { on, revise, workOn } from "./workspace.js";

const ownLines = byId("own-lines");
const dialog = byId("lines-dialog");

function addButton(work, holder, words, edit) {
  const shown = (report) => [...report.querySelectorAll(".action")].filter((button) => button.checkVisibility());
  const button = action(words, () => {
    const position = shown(work.report).indexOf(button);
    revise(work, edit(), (report) => shown(report)[position]);
  });
  (holder.matches(".line") ? holder.lastElementChild : holder).append(button);
}

function dismissed(input, flag) {
  const { file, flag: index, aside } = flag.dataset;
  const words = (flag.querySelector("strong") ?? flag.querySelector("blockquote, .words, .remark"))?.textContent ?? "";
  const change = { field: aside ? "dismissed_aside" : "dismissed", value: Number(aside ?? index), words };
  return file ? withPart(input, Number(file), withChange(input.parts[file], change)) : withChange(input, change);
}

on("read", (work) => {
  const { kind, report, input } = work;
  // A text's flags can only be dismissed all at once, and a case's note does not say which file a line is from.
  const flags = { text: [], case: report.querySelectorAll("[data-file][data-flag]") }[kind];
  for (const flag of flags ?? report.querySelectorAll("[data-flag], [data-aside]")) {
    addButton(work, flag, "Dismiss this flag", () => dismissed(input, flag));
  }
  if (!["transcript", "journal"].includes(kind)) return;
  const quotations = ":is(blockquote, .sheet > :not(.plain, .possible, .unread) > .line)[data-quotation]";
  for (const quotation of report.querySelectorAll(quotations)) {
    const place = placeOf(quotation.dataset.quotation);
    addButton(work, quotation, "Drop", () => withQuotation(input, "dropped", place, quotation.querySelector("a").textContent));
  }
});

on("shown", (work) => (ownLines.hidden = work?.kind === "photo"));

ownLines.addEventListener("click", async () => {
  const work = workOn();
  const form = dialog.querySelector("form");
  const { lines, date } = form.elements;
  date.parentElement.hidden = !["transcript", "journal"].includes(work.kind);
  lines.value = work.draft ?? work.input.lines ?? "";
  date.value = work.input.date ?? "";
  const answer = await ask(dialog);
  work.draft = lines.value; // so that a slip of the Escape key or a failed request loses nothing
  if (answer) revise(work, { ...work.input, lines: lines.value.trim(), date: date.value });
  form.reset();
});
