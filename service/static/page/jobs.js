// Runs one piece of work at a time, showing its progress and explaining its failure.

import { Problem } from "./api.js";
import { byId } from "./dom.js";

const bar = document.querySelector("progress");
let running;

/** `work` gets `{ signal, progress(words, share), finish() }`. Starting another job cancels it. */
export async function runJob(work) {
  cancelJob();
  const controller = (running = new AbortController());
  const progress = (words, share) => {
    if (controller.signal.aborted) return;
    showBusy(true);
    if (byId("progress-words").textContent !== `${words}…`) byId("progress-words").textContent = `${words}…`;
    if (share === undefined) bar.removeAttribute("value");
    else bar.value = share;
  };
  try {
    await work({ signal: controller.signal, progress, finish: () => showBusy(false) });
  } catch (error) {
    if (!controller.signal.aborted) showProblem(error);
  } finally {
    if (running === controller) showBusy(false);
  }
}

export const isBusy = () => !byId("progress").hidden;

function cancelJob() {
  running?.abort();
  showBusy(false);
  hideProblem();
}

export function hideProblem() {
  Object.assign(byId("problem"), { hidden: true, textContent: "" });
}

export function showProblem(error) {
  const known = error instanceof Problem;
  if (!known) console.error(error);
  byId("problem").textContent = known ? error.message : "Something went wrong on this page. Save your work, then reload it.";
  byId("problem").hidden = false;
  byId("problem").scrollIntoView({ block: "nearest" });
}

function showBusy(busy) {
  byId("progress").hidden = !busy;
  byId("result").setAttribute("aria-busy", busy);
  // An edit made now would cancel the job, and be made to a report that is about to be replaced.
  byId("result").inert = byId("dock").inert = busy;
}

byId("cancel").addEventListener("click", cancelJob);
