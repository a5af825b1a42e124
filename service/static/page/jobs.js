// Runs one piece of work at a time, showing its progress and explaining its failure.

import { Problem } from "./api.js";
import { byId } from "./dom.js";

const bar = document.querySelector("progress");
let running;

/** `work` gets `{ signal, progress(words, share) }`. Starting another job cancels it. */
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
    await work({ signal: controller.signal, progress });
  } catch (error) {
    if (!controller.signal.aborted) showProblem(error);
  } finally {
    if (running === controller) showBusy(false);
  }
}

export function cancelJob() {
  running?.abort();
  showBusy(false);
  byId("problem").hidden = true;
}

export function showProblem(error) {
  const known = error instanceof Problem;
  if (!known) console.error(error);
  byId("problem").textContent = known ? error.message : "Something went wrong on this page. Reload it, and try again.";
  byId("problem").hidden = false;
  byId("problem").scrollIntoView({ block: "nearest" });
}

function showBusy(busy) {
  byId("progress").hidden = !busy;
  byId("result").setAttribute("aria-busy", busy);
}

byId("cancel").addEventListener("click", cancelJob);
