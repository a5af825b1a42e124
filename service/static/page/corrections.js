// Corrections to a sentence's labels, held in memory until they are downloaded as a training table for each model.

import { listModels } from "./api.js";
import { ask, byId, choice, download, element } from "./dom.js";

const dialog = byId("correct-dialog");
const SIDES = ["negative", "positive"];

/** By model, then by sentence: its full set of labels. */
const tables = new Map();
const unsaved = new Set();

export function makeCorrectable(report, onFailure) {
  for (const sentence of report.querySelectorAll(".sentence[data-labels]")) sentence.setAttribute("role", "button");
  const open = (event) => {
    const sentence = event.target.closest(".sentence[data-labels]");
    const pressed = event.type === "click" ? getSelection().isCollapsed : ["Enter", " "].includes(event.key);
    if (!sentence || !pressed) return;
    event.preventDefault();
    correct(report, sentence).catch(onFailure);
  };
  report.addEventListener("click", open);
  report.addEventListener("keydown", open);
}

export function showCorrections(report) {
  for (const sentence of tables.size ? report.querySelectorAll(".sentence[data-labels]") : []) {
    const text = cellOf(sentence);
    const corrected = [...tables.values()].some((rows) => rows.has(text));
    if (!corrected && !("corrected" in sentence.dataset)) continue;
    sentence.toggleAttribute("data-corrected", corrected);
    const labels = labelsOf(sentence);
    for (const side of SIDES) sentence.classList.toggle(side, labels.sentiment?.[0] === side);
    sentence.title = Object.values(labels).flat().join(", ");
  }
}

/** The renderer gives a sentence that a spreadsheet would run as a formula a safe spelling. */
const cellOf = (sentence) => sentence.dataset.cell ?? sentence.textContent;

function labelsOf(sentence) {
  const read = Object.entries(JSON.parse(sentence.dataset.labels));
  return Object.fromEntries(read.map(([name, labels]) => [name, tables.get(name)?.get(cellOf(sentence)) ?? labels]));
}

async function correct(report, sentence) {
  const models = await listModels();
  const current = Object.entries(labelsOf(sentence)).filter(([name]) => models.has(name));
  dialog.querySelector("blockquote").textContent = sentence.textContent;
  byId("label-sets").replaceChildren(...current.map(([name, labels]) => labelSet(models.get(name), labels)));

  if (await ask(dialog)) {
    const form = new FormData(dialog.querySelector("form"));
    const read = JSON.parse(sentence.dataset.labels);
    for (const [name] of current) keep(name, cellOf(sentence), form.getAll(name), read[name]);
    showCorrections(report);
    showDownloads();
  }
  dialog.querySelector("blockquote").textContent = "";
}

function labelSet({ name, task, labels }, chosen) {
  const type = task === "multilabel" ? "checkbox" : "radio";
  const choices = element("div", {}, ...labels.map((label) => choice(type, name, label, chosen.includes(label))));
  return element("fieldset", {}, element("legend", {}, name[0].toUpperCase() + name.slice(1)), choices);
}

function keep(name, text, labels, read) {
  const rows = tables.get(name) ?? tables.set(name, new Map()).get(name);
  const same = (other) => labels.length === other.length && labels.every((label) => other.includes(label));
  if (!same(rows.get(text) ?? read)) unsaved.add(name);
  if (same(read)) rows.delete(text);
  else rows.set(text, labels);
  if (!rows.size) unsaved.delete(name);
}

function showDownloads() {
  const dock = byId("corrections");
  const buttons = [...tables]
    .filter(([, rows]) => rows.size)
    .map(([name, rows]) => element("button", { onclick: () => save(name) }, `${name} (${rows.size})`));
  dock.replaceChildren(dock.firstElementChild, ...buttons);
  dock.hidden = !buttons.length;
}

function save(name) {
  const quoted = (cell) => `"${cell.replaceAll('"', '""')}"`;
  const rows = [...tables.get(name)].map(([text, labels]) => `${quoted(text)},${quoted(labels.join("|"))}`);
  // The byte-order mark tells Excel that this is UTF-8.
  download(`${name}-corrections.csv`, "text/csv", `\ufeff${["text,label", ...rows].join("\r\n")}\r\n`);
  unsaved.delete(name);
}

addEventListener("beforeunload", (event) => {
  if (unsaved.size) event.preventDefault();
});
