// Takes what the user gives: any tab takes any file, and the report opens on the tab of its kind.

import { call, listModels, Problem } from "./api.js";
import "./changes.js";
import "./clients.js";
import "./corrections.js";
import "./dates.js";
import { byId, onChosen, rove } from "./dom.js";
import "./editing.js";
import { isBusy, showProblem } from "./jobs.js";
import { takeRecording } from "./moments.js";
import { forgetPlaces, makeNavigable } from "./navigation.js";
import { fetchReport, isPhoto } from "./requests.js";
import { partsOf } from "./sessions.js";
import "./tools.js";
import { clear, confirmReplacing, isEdited, isOwn, keep, on, run, selectedTab, selectTab, tabOf, tabs, workOn } from "./workspace.js";

const box = byId("text");

/** Whether the box holds words that the user put there. */
const isTyped = () => Boolean(box.value.trim()) && !(workOn("text")?.input.isExample && !isOutOfDate());
const isOutOfDate = () => Boolean(workOn("text")) && workOn("text").input.text !== box.value;

function start(prepare) {
  run(async (job) => {
    try {
      const work = await settle(await read(await prepare(job), job), job);
      if (!work) return;
      if (work.kind === "text" && !work.input.isTyped) box.value = work.input.text;
      forgetPlaces();
      keep(work, job);
    } catch (error) {
      if (error instanceof Problem && workOn()) error.message += " The report below is the earlier one.";
      throw error;
    }
  });
}

async function read(input, job) {
  const work = await fetchReport(input, job);
  const { report } = work;
  if ("looksLikeInbox" in report.dataset) return fetchReport({ ...work.input, isInbox: true }, job);
  // On the Text tab, a file of words with no names or dates is a text, unless that would lose some that were set aside.
  const { layout } = JSON.parse(report.querySelector("#how-read")?.dataset.readAs ?? "{}");
  if (job.tab !== "text" || layout !== "plain" || report.querySelector("#set-aside")) return work;
  return fetchReport(asText([...report.querySelectorAll(".passage .words")].map((words) => words.textContent).join("\n")), job);
}

/** Resolves with the work to show, or with nothing if the user would rather keep what is there. */
async function settle(work, job) {
  const tab = tabOf(work);
  const earlier = workOn(tab);
  const losesText = () => (earlier && isEdited(earlier.input)) || (!work.input.isTyped && isTyped());
  if (!(tab === "text" ? losesText() : isOwn(earlier))) return work;
  const parts = [earlier, work].map(partsOf);
  const canJoin = parts.every(Boolean) && (tab === "transcript" || !isOwn(workOn("transcript")));
  const answer = await confirmReplacing(tab, canJoin && "Same client: see them together");
  if (answer !== "other") return answer ? work : undefined;
  const whole = earlier.within?.work ?? earlier;
  return fetchReport({ parts: parts.flat(), lines: whole.kind === "case" ? whole.input.lines : "" }, job);
}

/** A text box has only one kind of line end. */
const asText = (text) => ({ text: text.replace(/\r\n?/g, "\n") });

function readText() {
  if (!box.value.trim()) showProblem(new Problem("Paste or type some text first."));
  else if (workOn("text") && !isOutOfDate()) workOn("text").report.querySelector("h2").focus();
  else start(() => ({ text: box.value, isTyped: true }));
}

const asFile = (file, tab) => ({ file, isPhoto: isPhoto(file), isInbox: tab === "inbox" });

function takeFiles([...files]) {
  const [file] = files;
  if (!file) return;
  if (files.length === 1 && file.type.startsWith("video/") && workOn()) takeRecording(file);
  else if (files.length === 1) start(({ tab }) => asFile(file, tab));
  else if (selectedTab() === "inbox" || files.every(isPhoto)) showProblem(new Problem("Add one inbox or photo at a time."));
  else start(() => ({ parts: files.map((each) => ({ file: each })) }));
}

async function fetchExample(path, { signal, tab }) {
  const blob = await (await call(path, { signal })).blob();
  const file = new File([blob], path.split("/").at(-1), { type: blob.type });
  return { ...(tab === "text" ? asText(await file.text()) : asFile(file, tab)), isExample: true };
}

const outOfDate = byId("out-of-date");
function markOutOfDate() {
  const report = workOn("text")?.report;
  report?.classList.toggle("out-of-date", isOutOfDate());
  if (isOutOfDate()) report.querySelector(".report-head").after(outOfDate);
  else outOfDate.remove();
  outOfDate.hidden = false;
}

on("read", ({ report }) => makeNavigable(report));
on("shown", markOutOfDate);
box.addEventListener("input", markOutOfDate);

rove(tabs, (tab) => selectTab(tab.dataset.kind));
for (const tab of tabs) tab.addEventListener("click", () => selectTab(tab.dataset.kind));

for (const panel of document.querySelectorAll(".drop")) {
  const input = panel.querySelector("input");
  panel.querySelector("[data-choose]").addEventListener("click", () => input.click());
  onChosen(input, takeFiles);
}
for (const button of document.querySelectorAll("[data-example]")) {
  button.addEventListener("click", () => start((job) => fetchExample(button.dataset.example, job)));
}
byId("read-text").addEventListener("click", readText);
box.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) readText();
});

for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault(); // or the browser would open the file in place of this page
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop" && !document.querySelector("dialog[open]")) takeFiles(event.dataTransfer.files);
  });
}

addEventListener("beforeunload", (event) => {
  if (isBusy() || isTyped() || tabs.some((tab) => isOwn(workOn(tab.dataset.kind)))) event.preventDefault();
});
// The browser may keep a page that it leaves, to show it again on "Back".
addEventListener("pagehide", () => tabs.forEach((tab) => clear(tab.dataset.kind)));

listModels().then((models) => {
  const readsText = [...models.values()].some((model) => model.input === "text");
  const readsPhotos = models.has(document.body.dataset.imageModel);
  for (const tab of tabs) tab.hidden = tab.dataset.kind === "photo" ? !readsPhotos : !readsText;
  if (!readsText && readsPhotos) selectTab("photo");
}, showProblem);
