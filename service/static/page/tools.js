// The buttons in a report's heading: the note, saving, printing, clearing, and reading the file another way.

import { action, ask, byId, confirmed, download, element } from "./dom.js";
import { askHowToRead } from "./reading.js";
import { fetchFile } from "./requests.js";
import { clear, isEdited, on, revise, run, selectedTab, workOn } from "./workspace.js";

const NOTE = { docx: "The note, for Word", note: "The note, as a web page", html: "The full report" };
const CASE = { ...NOTE, html: "The overview of the sessions", whole: "The full report, with every transcript" };
const INBOX = { csv: "The totals, with small counts hidden", html: "The full list, with names and words" };
const FORMATS = { transcript: NOTE, journal: NOTE, case: CASE, inbox: INBOX };

// These move into each report, so they are not always in the document.
const [tools, fictional, changeReading] = ["tools", "fictional", "change-reading"].map(byId);
const [seeNote, seeReport] = ["see-note", "see-report"].map(byId);

on("shown", (work) => {
  if (!work) return tools.remove();
  const { report, input } = work;
  if (!report.contains(tools)) {
    report.querySelector(".report-head").append(tools, fictional);
    changeReading.remove();
    report.querySelector("#how-read .card-head")?.append(changeReading);
  }
  tools.hidden = false;
  fictional.hidden = !input.isExample;
  seeNote.hidden = !report.querySelector(".sheet");
});

for (const [button, other] of [[seeNote, seeReport], [seeReport, seeNote]]) {
  button.addEventListener("click", () => {
    workOn().report.classList.toggle("as-note", button === seeNote);
    other.focus();
  });
}

function askForFormat(formats) {
  const buttons = Object.entries(formats).map(([value, words]) => element("button", { value }, words));
  buttons[0].className = "primary";
  byId("formats").replaceChildren(...buttons);
  return ask(byId("save-dialog"));
}

const saveAs = (input, format) => run(async (job) => download(...(await fetchFile(input, format, job))));

byId("save").addEventListener("click", async () => {
  const { kind, input, html, name } = workOn();
  const format = FORMATS[kind] ? await askForFormat(FORMATS[kind]) : "html";
  if (format === "html") download(name ?? `${kind}-report.html`, new Blob([html], { type: "text/html" }));
  else if (format) saveAs(input, format);
});

on("read", ({ report, input }) => {
  report.querySelector("#totals .card-head")?.append(action("Save them, with small counts hidden", () => saveAs(input, "csv")));
});

byId("print").addEventListener("click", () => print());

byId("clear").addEventListener("click", async () => {
  const { input, within } = workOn();
  const hasEdits = within || [input, ...(input.parts ?? [])].some(isEdited);
  const words = `${within ? "All of this client’s sessions and your" : "Your"} changes and corrections go with it.`;
  if (hasEdits && !(await confirmed("Clear this report?", words, "Clear it"))) return;
  clear();
  byId(`tab-${selectedTab()}`).focus();
});

changeReading.addEventListener("click", async () => {
  const work = workOn();
  const how = await askHowToRead(work.report, work.input.how, work.kind === "inbox", !work.within);
  if (!how) return;
  const words = "Its sentences may then be others, so your corrections, quotations and dismissed flags are undone. Your lines stay.";
  if (work.input.changes?.length && !(await confirmed("Read it again?", words, "Read it again"))) return;
  const isInbox = how.kind ? how.kind === "inbox" : work.input.isInbox;
  if (isInbox) delete how.kind;
  // The speakers may now be others, so the client is guessed again.
  revise(work, { ...work.input, how, isInbox, changes: [], clients: [], recording: undefined });
});
