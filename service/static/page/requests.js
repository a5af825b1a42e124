// Turns what the user gave into the service's report.

import { call, limits, Problem } from "./api.js";
import { ask, byId } from "./dom.js";

const FORM_OVERHEAD = 4096; // bytes, for the boundaries and the small fields

export const bytesLeftBeside = (file) => limits.bytes - file.size - FORM_OVERHEAD;

/** `input` is `{ text }`, or `{ file }` with any of `clients`, `recording` and `dateOrder`. Resolves with HTML. */
export async function fetchReport(kind, input, job) {
  job.progress(`Reading the ${kind}`);
  const request = kind === "text" ? { json: { text: input.text } } : { body: form(kind, input) };
  try {
    const reply = await call(`v1/${kind === "photo" ? "image" : kind}?format=html`, { ...request, signal: job.signal });
    return await reply.text();
  } catch (error) {
    if (error.field !== "date_order") throw error;
    const dateOrder = await ask(byId("date-dialog"));
    if (!dateOrder) throw new Problem("The journal was not read, since its dates could go either way.");
    return fetchReport(kind, { ...input, dateOrder }, job);
  }
}

function form(kind, { file, clients = [], recording = {}, dateOrder }) {
  if (bytesLeftBeside(file) < 0) {
    const megabytes = (bytes) => `${Number((bytes / 2 ** 20).toPrecision(3))} MB`;
    throw new Problem(`The file is ${megabytes(file.size)}, and the service takes up to ${megabytes(limits.bytes)}.`);
  }
  const body = new FormData();
  // A file's name is often the client's, and only its ending matters.
  body.append(kind === "photo" ? "image" : "file", file, `file${file.name.match(/\.\w+$/)?.[0] ?? ""}`);
  for (const name of clients) body.append("client", name);
  for (const [name, value] of Object.entries(recording)) if (value) body.append(name, JSON.stringify(value));
  if (dateOrder) body.append("date_order", dateOrder);
  return body;
}
