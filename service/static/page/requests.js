// Turns what the user gave into the service's report, or into a file to save.

import { call, limits, Problem } from "./api.js";
import { ask, byId } from "./dom.js";
import { editsOf } from "./edits.js";

const FORM_OVERHEAD = 4096; // bytes, for the boundaries and the small fields
const FILE_FAULTS = [413, 415, 422];

/** By a file's input: what the service made of it, so that a case reads only the files that changed. */
const sessions = new WeakMap();

export const bytesLeftBeside = (file) => limits.bytes - file.size - FORM_OVERHEAD;

export const isPhoto = (file) =>
  file.type.startsWith("image/") || /\.(jpe?g|png|gif|bmp|tiff?|hei[cf]|avif|webp)$/i.test(file.name);

/**
 * `input` is `{ text }`; or `{ file }` with any of `clients`, `recording` and `how`, the API's options for reading it;
 * or `{ parts }`, with an input for each of one client's files. Any may have edits.
 * Resolves with the report, and the input with any answer that the user had to give.
 */
export async function fetchReport(given, job) {
  const { reply, input, notices } = await send(given, "html", job);
  const html = await reply.text();
  job.signal.throwIfAborted();
  const report = document.adoptNode(new DOMParser().parseFromString(html, "text/html").querySelector(".report"));
  return { input, kind: report.dataset.kind, report, html, name: nameOf(reply), notices };
}

/** Resolves with the file's name and its content. */
export async function fetchFile(input, format, job) {
  const { reply } = await send(input, format, job);
  return [nameOf(reply), await reply.blob()];
}

const nameOf = (reply) => reply.headers.get("Content-Disposition")?.match(/filename="?([^";]+)/)?.[1];

function send(input, format, job) {
  if (input.parts) return sendCase(input, format, job);
  const route = input.file ? (input.isPhoto ? "image" : input.isInbox ? "inbox" : "report") : "text";
  job.progress(format === "html" ? `Reading the ${{ image: "photo", report: "file" }[route] ?? route}` : "Saving");
  return withDateOrder(input, (each) => {
    const request = each.file ? { body: form(each) } : { json: { text: each.text, edits: editsOf(each) } };
    return call(`v1/${route}?format=${format}`, { ...request, signal: job.signal });
  });
}

async function withDateOrder(input, post) {
  try {
    return { reply: await post(input), input };
  } catch (error) {
    if (error.field !== "date_order" || input.how?.date_order) throw error;
    byId("date-file").textContent = input.file.name;
    const dateOrder = await ask(byId("date-dialog"));
    byId("date-file").textContent = "";
    if (!dateOrder) throw new Problem("The file was not read, since its dates could go either way.", { status: 422 });
    return withDateOrder({ ...input, how: { ...input.how, date_order: dateOrder } }, post);
  }
}

/** Each file goes by itself, so that there is progress to show. Comparing them then runs no model. */
async function sendCase(given, format, job) {
  const [parts, failed, notices, distinct] = [[], [], [], new Map()];
  for (const [file, part] of given.parts.entries()) {
    job.progress(`Reading file ${file + 1} of ${given.parts.length}`, file / given.parts.length);
    const { input, session, error } = sessions.get(part) ?? (await readSession(part, job));
    // A file that was added twice would make all its topics persistent. It stays a copy when the first is edited.
    const { name } = input.file;
    const content = JSON.stringify({ ...session, name: "" });
    const copyOf = input.copyOf ?? distinct.get(content)?.name;
    parts.push(copyOf === input.copyOf ? input : { ...input, copyOf });
    sessions.set(parts.at(-1), { input: parts.at(-1), session, error });
    if (error) failed.push({ name, file, error });
    else if (copyOf) notices.push(`${name} reads the same as ${copyOf}, so it counts once.`);
    else distinct.set(content, { ...session, file });
  }
  if (!distinct.size) throw new Problem(`No file could be read. ${failed[0].name}: ${failed[0].error.detail}`);
  const json = { sessions: [...distinct.values()], failed, edits: editsOf(given) };
  return { reply: await call(`v1/case?format=${format}`, { json, signal: job.signal }), input: { ...given, parts }, notices };
}

async function readSession(part, { signal }) {
  try {
    const { reply, input } = await withDateOrder(part, (each) => {
      const body = formWith("files", each.file);
      body.append("options", JSON.stringify([{ ...each.how, client: each.clients, edits: editsOf(each) }]));
      return call("v1/case", { body, signal });
    });
    return { input, session: (await reply.json()).sessions[0] };
  } catch (error) {
    if (!FILE_FAULTS.includes(error.status)) throw error;
    const detail = error.message.replace("No file could be read. File 1: ", "");
    return { input: part, error: { title: "Not read", status: error.status, detail } };
  }
}

/** A daily note or a session may be dated only by its name, so that is sent. */
function formWith(field, file, name = file.name) {
  const body = new FormData();
  // The service says what to do with a recording, and needs only its first bytes to know one.
  const content = /^(audio|video)\//.test(file.type) ? file.slice(0, 64) : file;
  if (bytesLeftBeside(content) < 0) {
    const megabytes = (bytes) => `${Number((bytes / 2 ** 20).toPrecision(3))} MB`;
    throw new Problem(`The file is ${megabytes(file.size)}, and the service takes up to ${megabytes(limits.bytes)}.`, { status: 413 });
  }
  body.append(field, content, name);
  return body;
}

function form(input) {
  const { file, clients = [], recording = {}, how = {} } = input;
  if (input.isPhoto) return formWith("image", file, "photo");
  const body = formWith("file", file);
  for (const name of clients) body.append("client", name);
  for (const [name, value] of Object.entries({ ...recording, edits: editsOf(input) })) {
    if (value) body.append(name, JSON.stringify(value));
  }
  for (const [name, value] of Object.entries(how)) {
    for (const each of name === "merge" ? [JSON.stringify(value)] : [value].flat()) body.append(name, each);
  }
  return body;
}
