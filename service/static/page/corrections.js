// The dialog for one sentence: correct its labels, or put it in the note as a quotation or a step.

import { listModels } from "./api.js";
import { ask, byId, choice, element, rove } from "./dom.js";
import { changesIn, isAt, placeOf, withChange, without, withQuotation } from "./edits.js";
import { showProblem } from "./jobs.js";
import { on, revise } from "./workspace.js";

const dialog = byId("correct-dialog");
const same = (labels, others) => labels.length === others.length && labels.every((label) => others.includes(label));
const listed = (labels) => labels.join(", ") || "none";

on("read", (work) => {
  const { report, input } = work;
  for (const sentence of report.querySelectorAll(".sentence[data-labels]")) sentence.setAttribute("role", "button");
  for (const sentence of report.querySelectorAll(".sentence[data-corrected]")) {
    const own = changesIn(input).filter((change) => change.field === "corrections" && isAt(change, placeOf(sentence.id)));
    sentence.dataset.corrected = own.map(({ value }) => `${value.model}: ${listed(value.labels)}`).join(" · ");
  }
  const open = (event) => {
    const sentence = event.target.closest(".sentence[data-labels]");
    const pressed = event.type === "click" ? getSelection().isCollapsed : ["Enter", " "].includes(event.key);
    if (!sentence || !pressed) return;
    event.preventDefault();
    correct(work, sentence).catch(showProblem);
  };
  report.addEventListener("click", open);
  report.addEventListener("keydown", open);
});

async function correct(work, sentence) {
  const models = await listModels();
  const place = placeOf(sentence.id);
  const current = Object.entries(JSON.parse(sentence.dataset.labels)).filter(([name]) => models.has(name));
  const form = dialog.querySelector("form");
  const used = changesIn(work.input).filter((change) => isAt(change, place)).map(({ field }) => field);
  for (const box of form.elements.use) box.checked = box.defaultChecked = used.includes(box.value);
  byId("uses").hidden = !work.report.querySelector(".sheet");
  dialog.querySelector("blockquote").textContent = sentence.textContent;
  byId("label-sets").replaceChildren(...current.map(([name, labels]) => labelSet(models.get(name), labels)));

  const answer = await ask(dialog);
  dialog.querySelector("blockquote").textContent = "";
  if (!answer) return;
  let { input } = work;
  for (const [model, shown] of current) {
    const labels = new FormData(form).getAll(`model-${model}`);
    if (!same(labels, shown)) input = withCorrection(input, sentence, { ...place, model, labels }, shown);
  }
  if ([...form.elements.use].some((box) => box.checked !== box.defaultChecked)) {
    input = withQuotation(input, new FormData(form).getAll("use"), place, sentence.textContent);
  }
  if (input !== work.input) revise(work, input, (report) => report.querySelector(`#${sentence.id}`));
}

/** One closed row for each model, and one stop for the Tab key within it. */
function labelSet({ name, task, labels }, chosen) {
  const title = name[0].toUpperCase() + name.slice(1);
  const type = task === "multilabel" ? "checkbox" : "radio";
  const choices = element("div", {}, ...labels.map((label) => choice(type, `model-${name}`, label, chosen.includes(label))));
  if (type === "checkbox") rove([...choices.querySelectorAll("input")]);
  const now = element("span", {}, listed(chosen));
  const onchange = () => (now.textContent = listed([...choices.querySelectorAll(":checked")].map((box) => box.value)));
  const summary = element("summary", {}, element("b", {}, title), " ", now);
  return element("details", { name: "labels" }, summary, element("fieldset", { ariaLabel: title, onchange }, choices));
}

/** Going back to the model's own labels is no correction. */
function withCorrection(input, sentence, value, shown) {
  const isEarlier = (change) => change.value.model === value.model && isAt(change, value);
  const read = changesIn(input).find(isEarlier)?.read ?? shown;
  const rest = without(input, isEarlier);
  // The renderer gives a sentence that a spreadsheet would run as a formula a safe spelling.
  const [words, cell] = [sentence.textContent, sentence.dataset.cell ?? sentence.textContent];
  return same(value.labels, read) ? rest : withChange(rest, { field: "corrections", value, words, cell, read });
}
