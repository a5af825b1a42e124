// The user's edits, as data. They belong to one input, so they can never reach another client's report.
//
// An input has `lines`, `date` and `changes`. A change is `{ field, value, words }`: an item for that field of the
// API's `edits`, and the words that it is about. Inputs are never altered, so a failed request changes nothing.

export function editsOf({ changes = [], lines, date }) {
  const edits = { ...(lines && { lines: lines.split("\n") }), ...(date && { date }) };
  for (const { field, value } of changes) (edits[field] ??= []).push(value);
  return edits;
}

export const changesIn = (input) => [input, ...(input.parts ?? [])].flatMap((each) => each.changes ?? []);

export const withChange = (input, change) => ({ ...input, changes: [...(input.changes ?? []), change] });

export const withPart = (input, at, part) => ({ ...input, parts: input.parts.with(at, part) });

/** Edits a case's file at that position or, with none, the input itself. */
export const inFile = (input, at, edit) => (at === undefined ? edit(input) : withPart(input, Number(at), edit(input.parts[at])));

export function without(input, isGone) {
  if (!changesIn(input).some(isGone)) return input;
  if (input.parts) return { ...input, parts: input.parts.map((part) => without(part, isGone)) };
  return { ...input, changes: input.changes.filter((change) => !isGone(change)) };
}

/** The place that `s-3-1` or `3-1` names. */
export function placeOf(name) {
  const [index, sentence] = name.split("-").slice(-2).map(Number);
  return { index, sentence };
}

export const isAt = ({ value }, { index, sentence }) => value.index === index && value.sentence === sentence;

/** Puts a sentence in those of `added`, `steps` and `dropped` that are named, and takes it out of the others. */
export function withQuotation(input, fields, place, words) {
  const rest = without(input, (change) => ["added", "steps", "dropped"].includes(change.field) && isAt(change, place));
  return fields.reduce((edited, field) => withChange(edited, { field, value: place, words }), rest);
}
