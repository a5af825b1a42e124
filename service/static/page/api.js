// Calls the service. The key lives in this variable only.

import { ask, byId } from "./dom.js";

const { maxBytes, maxFrames, maxMegapixels } = document.body.dataset;
export const limits = { bytes: Number(maxBytes), frames: Number(maxFrames), megapixels: Number(maxMegapixels) };

/** A fault that can be put to the user as it is. */
export class Problem extends Error {
  constructor(message, { field, status } = {}) {
    super(message);
    Object.assign(this, { field, status });
  }
}

let key = "";
let models;

export async function call(path, { json, body, signal } = {}) {
  const headers = { ...(key && { Authorization: `Bearer ${key}` }), ...(json && { "Content-Type": "application/json" }) };
  const request = { method: json || body ? "POST" : "GET", body: body ?? JSON.stringify(json), cache: "no-store" };
  const reply = await fetch(path, { ...request, headers, signal }).catch(() => {
    throw new Problem("The service did not answer. Check that it is running, then try again.");
  });
  if (reply.ok) return reply;
  if (reply.status === 401) {
    await askForKey();
    return call(path, { json, body, signal });
  }
  const problem = await reply.json().catch(() => ({}));
  const detail = problem.detail ?? `The service answered with error ${reply.status}.`;
  throw new Problem(detail.replace(/^(file|text|image) /, "The $1 "), { field: problem.field, status: reply.status });
}

/** The models that are on, by name. */
export function listModels() {
  models ??= call("v1/models")
    .then(async (reply) => new Map((await reply.json()).models.map((model) => [model.name, model])))
    .catch((error) => {
      models = undefined;
      throw error;
    });
  return models;
}

async function askForKey() {
  const dialog = byId("key-dialog");
  const form = dialog.querySelector("form");
  byId("wrong-key").hidden = !key;
  key = (await ask(dialog)) ? form.elements.key.value.trim() : "";
  form.reset();
  if (!key) throw new Problem("This service needs its key. Try again when you have it.");
}
