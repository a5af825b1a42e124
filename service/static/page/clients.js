// Lets the user confirm or change who the client is. The ticks are always drawn from the report.

import { Problem } from "./api.js";
import { byId, choice } from "./dom.js";
import { withMoments } from "./moments.js";
import { fetchReport } from "./requests.js";
import { keep, on, revise, run, workOn } from "./workspace.js";

const [clients, confirmClient] = ["clients", "confirm-client"].map(byId);
const legend = clients.querySelector("legend");
const ticked = () => [...clients.querySelectorAll(":checked")].map((box) => box.value);

on("shown", (work) => {
  const speakers = work?.report.querySelector("#speakers");
  const guessed = speakers?.dataset.guessed === "true";
  clients.hidden = !speakers;
  legend.textContent = guessed ? "Who is the client? Check this guess:" : "The client:";
  const boxes = [...(speakers?.children ?? [])].map(({ dataset }) =>
    choice("checkbox", "client", dataset.speaker, dataset.client === "true"),
  );
  clients.querySelector("div").replaceChildren(...boxes, confirmClient);
  confirmClient.hidden = !guessed || !ticked().length;
});

confirmClient.addEventListener("click", () => revise(workOn(), { ...workOn().input, clients: ticked() }));

clients.addEventListener("change", () => {
  const { input, within } = workOn();
  const names = ticked();
  if (!names.length) {
    legend.textContent = "Choose at least one speaker. Until then, the report is unchanged:";
    confirmClient.hidden = true;
    return;
  }
  run(async (job) => {
    // The stills were taken while the earlier client spoke, so they are taken again.
    const bare = { ...(await fetchReport({ ...input, clients: names, recording: undefined }, job)), within };
    try {
      const next = input.video ? await withMoments(bare, input.video, job) : bare;
      if (next) keep(next, job);
    } catch (error) {
      if (error instanceof Problem) keep(bare, job);
      throw error;
    }
  });
});
