// Lists the open report's changes, to undo any of them, and saves its corrections as a training table for each model.

import { ask, byId, download, element } from "./dom.js";
import { changesIn, without } from "./edits.js";
import { on, revise, workOn } from "./workspace.js";

const NAMES = {
  dismissed: "Flag dismissed",
  dismissed_aside: "Flag dismissed",
  dismissed_labels: "Flag dismissed",
  dropped: "Quotation dropped",
  added: "Quotation added",
  steps: "Step added",
};
const opener = byId("changes");

on("shown", (work) => {
  const count = work ? changesIn(work.input).length : 0;
  opener.hidden = !count;
  opener.textContent = `Your changes (${count})`;
});

function row({ field, value, words }, position) {
  const name = NAMES[field] ?? `Corrected ${value.model}: ${value.labels.join(", ") || "none"}`;
  const about = element("div", {}, element("b", {}, name), element("p", { dir: "auto" }, words));
  return element("li", {}, about, element("button", { value: position }, "Undo"));
}

function saveTable(model, corrections) {
  const quoted = (cell) => `"${cell.replaceAll('"', '""')}"`;
  const rows = corrections.map(({ cell, value }) => `${quoted(cell)},${quoted(value.labels.join("|"))}`);
  // The byte-order mark tells Excel that this is UTF-8.
  download(`${model}-corrections.csv`, new Blob([`\ufeff${["text,label", ...rows].join("\r\n")}\r\n`], { type: "text/csv" }));
}

function tableButtons(changes) {
  const byModel = Map.groupBy(changes.filter(({ field }) => field === "corrections"), ({ value }) => value.model);
  return [...byModel].map(([model, rows]) =>
    element("button", { type: "button", onclick: () => saveTable(model, rows) }, `${model} (${rows.length})`),
  );
}

opener.addEventListener("click", async () => {
  const work = workOn();
  const changes = changesIn(work.input);
  const [list, tables] = ["change-list", "tables"].map(byId);
  list.replaceChildren(...changes.map(row));
  tables.replaceChildren(...tableButtons(changes));
  tables.parentElement.hidden = !tables.children.length;
  const answer = await ask(byId("changes-dialog"));
  list.replaceChildren();
  tables.replaceChildren();
  if (answer) revise(work, without(work.input, (change) => answer === "all" || change === changes[answer]));
});
