// Adds a recording to a transcript's report, and plays it from each moment to revisit.

import { listModels, Problem } from "./api.js";
import { action, ask, byId, onChosen } from "./dom.js";
import { showProblem } from "./jobs.js";
import { sampleRecording } from "./recording.js";
import { bytesLeftBeside, fetchReport } from "./requests.js";
import { keep, on, run, workOn } from "./workspace.js";

const [addRecording, chooser] = ["add-recording", "recording"].map(byId);
let canReadFaces = true;

/** Why no recording can be compared with this report, if that is so. */
function obstacle(report) {
  if (!canReadFaces) return new Problem("This service reads no faces.");
  if (report.querySelectorAll("[data-client=true]").length > 1) {
    return new Problem("A recording is compared with one client’s words. Tick only one client.");
  }
  if (!report.querySelector("[data-start]")) return new Problem("A recording goes with a transcript that has times. Add that first.");
  return undefined;
}

/** Resolves with the work read again with stills from the video, or with nothing if the user cancels. */
export async function withMoments({ input, report, within }, video, job) {
  if (obstacle(report)) throw obstacle(report);
  const spans = [...report.querySelectorAll("[data-start]")].map(({ dataset }) => [+dataset.start, +dataset.end]);
  const recording = await sampleRecording(video, spans, bytesLeftBeside(input.file), job);
  return recording && { ...(await fetchReport({ ...input, recording, video }, job)), within };
}

export function takeRecording(video) {
  run(async (job) => {
    const work = await withMoments(workOn(), video, job);
    if (!work) return;
    keep(work, job);
    byId("moments")?.scrollIntoView({ block: "nearest" });
  });
}

async function play(video, time) {
  const player = byId("player");
  const address = URL.createObjectURL(video);
  player.src = `${address}#t=${time}`;
  await ask(byId("player-dialog"));
  player.removeAttribute("src");
  player.load();
  URL.revokeObjectURL(address);
}

on("read", ({ report, input }) => {
  for (const moment of report.querySelectorAll("#moments [data-time]")) {
    moment.append(action("Play from here", () => play(input.video, moment.dataset.time)));
  }
});

on("shown", (work) => {
  addRecording.hidden = !canReadFaces || !work?.report.querySelector("[data-start]");
  addRecording.textContent = work?.input.recording ? "Change the recording" : "Add the recording";
});

addRecording.addEventListener("click", () => {
  const problem = obstacle(workOn().report);
  if (problem) showProblem(problem);
  else chooser.click();
});
onChosen(chooser, ([video]) => takeRecording(video));

listModels().then((models) => (canReadFaces = models.has("expression") && models.has("sentiment")), showProblem);
