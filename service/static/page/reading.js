// Lets the user change how a file is read: its kind, layout, order of dates, columns and speakers.

import { ask, byId, choice, element } from "./dom.js";

const KINDS = { transcript: "A transcript or a chat", journal: "One person’s journal", inbox: "Many people’s messages" };
const ORDERS = { "day-first": "Day first: 03/04 is 3 April", "month-first": "Month first: 03/04 is March 4" };
const COLUMNS = { speaker: "Speakers are in", date: "Dates are in", time: "Times are in" };

/** Resolves with the API's options for reading the file, or with nothing if the user cancelled. */
export async function askHowToRead(report, earlier = {}, isInbox = false, canBeInbox = true) {
  const { dataset } = report.querySelector("#how-read");
  const readAs = JSON.parse(dataset.readAs);
  const speakers = [...report.querySelectorAll("[data-speaker]")].map((item) => item.dataset.speaker);
  const dialog = byId("reading-dialog");
  const fields = byId("reading-fields");
  fields.replaceChildren(
    select("It is", "kind", Object.entries(KINDS).filter(([kind]) => canBeInbox || kind !== "inbox"), isInbox ? "inbox" : readAs.kind),
    ...(readAs.layouts.length > 1 ? [layoutField(readAs, JSON.parse(dataset.layouts))] : []),
    ...(readAs.date_order ? [select("Order of dates", "date_order", Object.entries(ORDERS), readAs.date_order)] : []),
    ...(readAs.columns ? columnFields(readAs.columns) : []),
    ...mergeFields(speakers, earlier.merge ?? {}),
  );
  const how = (await ask(dialog)) ? changes(fields, readAs, earlier) : undefined;
  fields.replaceChildren();
  return how;
}

function select(label, name, options, value) {
  const list = element("select", { name }, ...options.map(([key, text]) => element("option", { value: key }, text)));
  list.value = list.dataset.was = value;
  return element("label", { className: "field" }, label, list);
}

function layoutField({ layout, layouts }, descriptions) {
  return select("Layout", "layout", layouts.map((name) => [name, descriptions[name]]), layout);
}

function columnFields(columns) {
  const options = [["none", "No column"], ...columns.names.map((name) => [name, name])];
  const boxes = columns.names.map((name) => choice("checkbox", "text_columns", name, columns.text.includes(name)));
  return [
    element("fieldset", {}, element("legend", {}, "The words are in"), element("div", {}, ...boxes)),
    ...Object.entries(COLUMNS).map(([role, label]) => select(label, `${role}_column`, options, columns[role] ?? "none")),
  ];
}

/** A speaker who was merged earlier is still listed, so that it can be undone. */
function mergeFields(speakers, merged) {
  const names = [...new Set([...speakers, ...Object.keys(merged)])];
  if (names.length < 2 || names.length > 40) return [];
  const lists = names.map((name) => {
    const others = speakers.filter((other) => other !== name).map((other) => [other, `The same person as ${other}`]);
    const field = select(name, "merge", [["", "A person of their own"], ...others], Object.hasOwn(merged, name) ? merged[name] : "");
    field.querySelector("select").dataset.name = name;
    return field;
  });
  return [element("h3", {}, "Are two of these names one person?"), ...lists];
}

/** Only what was changed is sent, so that the rest is still worked out from the file. */
function changes(fields, readAs, earlier) {
  const lists = [...fields.querySelectorAll("select")];
  const changed = Object.fromEntries(
    lists.filter((list) => list.name !== "merge" && list.value !== list.dataset.was).map((list) => [list.name, list.value]),
  );
  const how = { ...earlier, ...changed };
  if (changed.kind && !changed.layout) delete how.layout;
  if (!changed.kind && (changed.layout || changed.speaker_column || changed.date_column)) delete how.kind;
  const ticked = [...fields.querySelectorAll(":checked[name=text_columns]")].map((box) => box.value);
  if (readAs.columns && [...readAs.columns.text].sort().join() !== [...ticked].sort().join()) how.text_columns = ticked;
  // Another layout or column gives other speakers.
  const keepsSpeakers = !(changed.kind || changed.layout || changed.speaker_column);
  const merges = lists.filter((list) => keepsSpeakers && list.name === "merge" && list.value);
  how.merge = Object.fromEntries(merges.map((list) => [list.dataset.name, list.value]));
  return how;
}
