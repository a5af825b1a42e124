// Turns what the user gave into the service's report, or into a file to save.

import { call, limits, Problem } from "./api.js";
import { ask, byId } from "./dom.js";
import { editsOf } from "./edits.js";

const FORM_OVERHEAD = 4096; // bytes, for the boundaries and the small fields
const FILE_FAULTS = [413, 415, 422];
const FILES_AT_ONCE = 3; // the service may have a worker for each

/** By a file's input: what the service made of it, so that a case reads only the files that changed. */
const sessions = new WeakMap();

export const hasOwnDate = (part) => Boolean(sessions.get(part).session.date);

export const bytesLeftBeside = (file) => limits.bytes - file.size - FORM_OVERHEAD;

export const isPhoto = (file) =>
  file.type.startsWith("image/") || /\.(jpe?g|png|gif|bmp|tiff?|hei[cf]|avif|webp)$/i.test(file.name);

/**
 * `input` is `{ text }`; or `{ file }` with any of `clients`, `recording` and `how`, the API's options for reading it;
 * or `{ parts }`, with an input for each of one client's files. Any may have edits.
 * Resolves with the report, and the input with any answer that the user had to give.
 */
export async function fetchReport(given, job) {
  const { reply, input } = await send(given, "html", job);
  const html = await reply.text();
  job.signal.throwIfAborted();
  const report = document.adoptNode(new DOMParser().parseFromString(html, "text/html").querySelector(".report"));
  return { input, kind: report.dataset.kind, report, html, name: nameOf(reply) };
}

/** Resolves with the file's name and its content. `format` is the API's or, for a case with all its transcripts, `whole`. */
export async function fetchFile(input, format, job) {
  const { reply } = await send(input, format, job);
  return [nameOf(reply), await reply.blob()];
}

const nameOf = (reply) => reply.headers.get("Content-Disposition")?.match(/filename="?([^";]+)/)?.[1];

function send(input, format, job) {
  if (input.parts) return sendCase(input, format, job);
  const route = input.file ? (input.isPhoto ? "image" : input.isInbox ? "inbox" : "report") : "text";
  job.progress(format === "html" ? `Reading the ${{ image: "photo", report: "file" }[route] ?? route}` : "Saving");
  return withDateOrder(input, async (each) => {
    const request = each.file ? { body: form(each) } : { json: { text: each.text, edits: editsOf(each) } };
    return { reply: await call(`v1/${route}?format=${format}`, { ...request, signal: job.signal }), input: each };
  });
}

async function withDateOrder(input, post) {
  try {
    return await post(input);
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
  await readSessions(given.parts, job);
  const results = given.parts.map((part, file) => ({ ...sessions.get(part), file }));
  const input = { ...given, parts: results.map((result) => result.input) };
  const read = results.filter(({ session }) => session);
  const failed = results.filter(({ error }) => error).map(({ input: part, file, error }) => ({ name: part.file.name, file, error }));
  if (!read.length) throw new Problem(`No file could be read. ${failed[0].name}: ${failed[0].error.detail}`);
  job.progress(format === "html" ? "Comparing the sessions" : "Saving");
  const fields = { failed, edits: editsOf(given) };
  const reply = await (format === "whole"
    ? postFiles("v1/case?format=html", read.map((result) => result.input), fields, job)
    : call(`v1/case?format=${format}`, { json: { sessions: read.map(({ session, file }) => ({ ...session, file })), ...fields }, signal: job.signal }));
  return { reply, input };
}

/** Several are read at once. Those that fail are then tried one by one, since each may need a question. */
async function readSessions(parts, job) {
  const unread = () => parts.filter((part) => !sessions.has(part));
  const showProgress = () => {
    const done = parts.length - unread().length;
    job.progress(`Reading the files: ${done} of ${parts.length} done`, done / parts.length);
  };
  const remember = (part, result) => {
    sessions.set(part, result).set(result.input, result);
    showProgress();
  };
  const waiting = unread();
  const readWaiting = async () => {
    for (let part; (part = waiting.shift()); ) await readSession(part, job).then((result) => remember(part, result), () => {});
  };
  showProgress();
  await Promise.all(Array.from({ length: FILES_AT_ONCE }, readWaiting));
  for (const part of unread()) remember(part, await readOrExplain(part, job));
}

async function readSession(input, job) {
  const reply = await postFiles("v1/case", [input], {}, job);
  return { input, session: (await reply.json()).sessions[0] };
}

async function readOrExplain(part, job) {
  try {
    return await withDateOrder(part, (input) => readSession(input, job));
  } catch (error) {
    if (!FILE_FAULTS.includes(error.status)) throw error;
    const detail = error.message.replace("No file could be read. File 1: ", "");
    return { input: part, error: { title: "Not read", status: error.status, detail } };
  }
}

function postFiles(path, parts, fields, { signal }) {
  const body = new FormData();
  for (const { file } of parts) addFile(body, "files", file);
  const options = parts.map((part) => ({ ...part.how, client: part.clients, edits: editsOf(part) }));
  for (const [name, value] of Object.entries({ options, ...fields })) body.append(name, JSON.stringify(value));
  return call(path, { body, signal });
}

/** A daily note or a session may be dated only by its name, so that is sent. */
function addFile(body, field, file, name = file.name) {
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
  if (input.isPhoto) return addFile(new FormData(), "image", file, "photo");
  const body = addFile(new FormData(), "file", file);
  for (const name of clients) body.append("client", name);
  for (const [name, value] of Object.entries({ ...recording, edits: editsOf(input) })) {
    if (value) body.append(name, JSON.stringify(value));
  }
  for (const [name, value] of Object.entries(how)) {
    for (const each of name === "merge" ? [JSON.stringify(value)] : [value].flat()) body.append(name, each);
  }
  return body;
}
