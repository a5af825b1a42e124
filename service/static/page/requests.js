// Turns what the user gave into the service's report.

import { call, limits, Problem } from "./api.js";
import { ask, byId } from "./dom.js";

const FORM_OVERHEAD = 4096; // bytes, for the boundaries and the small fields

export const bytesLeftBeside = (file) => limits.bytes - file.size - FORM_OVERHEAD;

export const isPhoto = (file) =>
  file.type.startsWith("image/") || /\.(jpe?g|png|gif|bmp|tiff?|hei[cf]|avif|webp)$/i.test(file.name);

/**
 * `input` is `{ text }`, or `{ file }` with any of `clients`, `recording` and `how`, the API's options for reading it.
 * Resolves with the report's HTML, and the input with any answer that the user had to give.
 */
export async function fetchReport(input, job) {
  const route = input.file ? (input.isPhoto ? "image" : "report") : "text";
  job.progress(`Reading the ${{ image: "photo", report: "file", text: "text" }[route]}`);
  const request = input.file ? { body: form(input) } : { json: { text: input.text } };
  try {
    const reply = await call(`v1/${route}?format=html`, { ...request, signal: job.signal });
    return { html: await reply.text(), input };
  } catch (error) {
    if (error.field !== "date_order") throw error;
    const dateOrder = await ask(byId("date-dialog"));
    if (!dateOrder) throw new Problem("The journal was not read, since its dates could go either way.");
    return fetchReport({ ...input, how: { ...input.how, date_order: dateOrder } }, job);
  }
}

function form({ file, isPhoto, clients = [], recording = {}, how = {} }) {
  const body = new FormData();
  if (/^(audio|video)\//.test(file.type)) {
    // The service says what to do with a recording, and needs only its first bytes to know one.
    body.append("file", file.slice(0, 64), file.name);
    return body;
  }
  if (bytesLeftBeside(file) < 0) {
    const megabytes = (bytes) => `${Number((bytes / 2 ** 20).toPrecision(3))} MB`;
    throw new Problem(`The file is ${megabytes(file.size)}, and the service takes up to ${megabytes(limits.bytes)}.`);
  }
  // A daily note or a session may be dated only by its name.
  body.append(isPhoto ? "image" : "file", file, isPhoto ? "photo" : file.name);
  for (const name of clients) body.append("client", name);
  for (const [name, value] of Object.entries(recording)) if (value) body.append(name, JSON.stringify(value));
  for (const [name, value] of Object.entries(how)) {
    for (const each of name === "merge" ? [JSON.stringify(value)] : [value].flat()) body.append(name, each);
  }
  return body;
}
