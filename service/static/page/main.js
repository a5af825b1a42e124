// Wires the page together: any tab takes any file, and the report opens on the tab of its kind.

import { call, listModels, Problem } from "./api.js";
import { makeCorrectable, showCorrections } from "./corrections.js";
import { byId, choice, download, rove } from "./dom.js";
import { cancelJob, runJob, showProblem } from "./jobs.js";
import { forgetOrigin, makeNavigable } from "./navigation.js";
import { askHowToRead } from "./reading.js";
import { sampleRecording } from "./recording.js";
import { bytesLeftBeside, fetchReport, isPhoto } from "./requests.js";

const tabs = [...document.querySelectorAll("[role=tab]")];
// These move into each report's heading, so they are not always in the document.
const [tools, fictional, clients, addRecording] = ["tools", "fictional", "clients", "add-recording"].map(byId);
const [confirmClient, changeReading] = ["confirm-client", "change-reading"].map(byId);

/** By tab: `{ input, html, report }`. Nothing outlives the page. */
const results = new Map();
let kind = "transcript";
let canReadFaces = true;

function selectTab(chosen) {
  cancelJob();
  showTab(chosen);
}

function showTab(chosen) {
  kind = chosen;
  for (const tab of tabs) {
    const selected = tab.dataset.kind === kind;
    tab.setAttribute("aria-selected", selected);
    tab.tabIndex = selected ? 0 : -1;
    byId(`panel-${tab.dataset.kind}`).hidden = !selected;
  }
  showResult();
}

function showResult() {
  const { input, report } = results.get(kind) ?? {};
  document.body.classList.toggle("has-report", Boolean(report));
  byId("result").replaceChildren(report ?? "");
  forgetOrigin();
  if (!report) return;
  report.querySelector(".report-head").append(tools, fictional);
  changeReading.remove();
  report.querySelector("#how-read .card-head")?.append(changeReading);
  tools.hidden = false;
  fictional.hidden = !input.isExample;
  addRecording.hidden = !canReadFaces || !report.querySelector("[data-start]");
  addRecording.textContent = input.recording ? "Change the recording" : "Add the recording";
  showClients(report.querySelector("#speakers"));
  showCorrections(report);
}

function showClients(speakers) {
  clients.hidden = !speakers;
  const guessed = speakers?.dataset.guessed === "true";
  clients.querySelector("legend").textContent = guessed ? "Who is the client? Check this guess:" : "The client:";
  const boxes = [...(speakers?.children ?? [])].map(({ dataset }) =>
    choice("checkbox", "client", dataset.speaker, dataset.client === "true"),
  );
  clients.querySelector("div").replaceChildren(...boxes, confirmClient);
  confirmClient.hidden = !guessed || !clients.querySelector(":checked");
}

async function analyse(given, job) {
  const { html, input } = await fetchReport(given, job);
  job.signal.throwIfAborted();
  const report = document.adoptNode(new DOMParser().parseFromString(html, "text/html").querySelector(".report"));
  // On the Text tab, a file of words with no names or dates is a text.
  const layout = JSON.parse(report.querySelector("#how-read")?.dataset.readAs ?? "{}").layout;
  if (kind === "text" && layout === "plain") {
    byId("text").value = [...report.querySelectorAll(".passage .words")].map((words) => words.textContent).join("\n");
    return analyse(readText(), job);
  }
  makeNavigable(report);
  makeCorrectable(report, showProblem);
  if (results.get(kind)?.input.file === input.file) results.delete(kind); // it is now read as another kind
  results.set(report.dataset.kind, { input, html, report });
  showTab(report.dataset.kind);
  report.querySelector("h2").focus({ preventScroll: true });
}

/** An earlier report goes at once, so that it can never be taken for this input's. */
function start(prepare) {
  results.delete(kind);
  showResult();
  runJob(async (job) => analyse(await prepare(job), job));
}

function readText(isExample = false) {
  if (!byId("text").value.trim()) throw new Problem("Paste or type some text first.");
  return { text: byId("text").value, isExample };
}

async function readFile(file, isExample = false) {
  if (kind !== "text" || !isExample) return { file, isExample, isPhoto: isPhoto(file) };
  byId("text").value = await file.text();
  return readText(isExample);
}

function takeFiles([file, ...more]) {
  if (!file) return;
  if (more.length) showProblem(new Problem("Add one file at a time."));
  else if (file.type.startsWith("video/") && results.has(kind)) takeRecording(file);
  else start(() => readFile(file));
}

function takeRecording(video) {
  runJob(async (job) => {
    const { input, report } = results.get(kind) ?? {};
    if (!report || addRecording.hidden) {
      throw new Problem(
        canReadFaces ? "A recording goes with a transcript that has times. Add that first." : "This service reads no faces.",
      );
    }
    const spans = [...report.querySelectorAll("[data-start]")].map(({ dataset }) => [+dataset.start, +dataset.end]);
    const recording = await sampleRecording(video, spans, bytesLeftBeside(input.file), job);
    if (!recording) return;
    await analyse({ ...input, recording }, job);
    byId("moments")?.scrollIntoView({ block: "nearest" });
  });
}

function onChosen(input, take) {
  input.addEventListener("change", () => {
    const files = [...input.files];
    input.value = "";
    if (files.length) take(files);
  });
}

rove(tabs, (tab) => selectTab(tab.dataset.kind));
for (const tab of tabs) tab.addEventListener("click", () => selectTab(tab.dataset.kind));

for (const panel of document.querySelectorAll(".drop")) {
  const input = panel.querySelector("input");
  panel.querySelector("[data-choose]").addEventListener("click", () => input.click());
  onChosen(input, takeFiles);
}
for (const button of document.querySelectorAll("[data-example]")) {
  const path = button.dataset.example;
  button.addEventListener("click", () =>
    start(async ({ signal }) => {
      const blob = await (await call(path, { signal })).blob();
      return readFile(new File([blob], path, { type: blob.type }), true);
    }),
  );
}
byId("read-text").addEventListener("click", () => start(() => readText()));
byId("text").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) start(() => readText());
});

for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault(); // or the browser would open the file in place of this page
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop") takeFiles(event.dataTransfer.files);
  });
}

function chooseClients(event) {
  const names = [...clients.querySelectorAll(":checked")].map((box) => box.value);
  // The stills were taken while the earlier client spoke, so they go unless she is only confirmed.
  const { input: earlier } = results.get(kind);
  const input = { ...earlier, clients: names, recording: event.type === "click" ? earlier.recording : undefined };
  if (names.length) runJob((job) => analyse(input, job));
  else clients.querySelector("legend").textContent = "Choose at least one speaker as the client:";
}

clients.addEventListener("change", chooseClients);
confirmClient.addEventListener("click", chooseClients);
changeReading.addEventListener("click", async () => {
  const { input, report } = results.get(kind);
  const how = await askHowToRead(report, input.how);
  // The speakers may now be others, so the client is guessed again.
  if (how) runJob((job) => analyse({ ...input, how, clients: [], recording: undefined }, job));
});
const recordingInput = byId("recording");
addRecording.addEventListener("click", () => recordingInput.click());
onChosen(recordingInput, ([video]) => takeRecording(video));
byId("save").addEventListener("click", () => download(`${kind}-report.html`, "text/html", results.get(kind).html));
byId("print").addEventListener("click", () => print());
byId("clear").addEventListener("click", () => {
  results.delete(kind);
  if (kind === "text") byId("text").value = "";
  selectTab(kind);
  byId(`tab-${kind}`).focus();
});

// The browser may keep a page that it leaves, to show it again on "Back".
addEventListener("pagehide", () => {
  results.clear();
  byId("text").value = "";
  selectTab(kind);
});

listModels().then((models) => {
  canReadFaces = models.has("expression") && models.has("sentiment");
  const readsText = [...models.values()].some((model) => model.input === "text");
  const readsPhotos = models.has(document.body.dataset.imageModel);
  for (const tab of tabs) tab.hidden = tab.dataset.kind === "photo" ? !readsPhotos : !readsText;
  if (!readsText && readsPhotos) selectTab("photo");
}, showProblem);
