// Takes small stills of the client from a recording. The video itself never leaves the browser.

import { call, limits, Problem } from "./api.js";
import { ask, byId, confirmed, element } from "./dom.js";

const PREVIEWS = 5;
const PREVIEW_SIDE = 960; // pixels
const FACE_WIDTH = 110; // pixels: enough for the detector, and more than the model reads
const CROP_FACES = 2.6; // the side of a crop, in face widths
const SECONDS_APART = 3;
const MOST_PER_TURN = 5;
const LEAST_COVERED = 0.8; // of the time until the client last speaks
const MOST_FRAMES = 600; // more would take minutes, and add little

/** Resolves with a request's `frames` and `client_face`, or with nothing if the user cancels. */
export async function sampleRecording(file, spans, bytesLeft, job) {
  const video = element("video", { muted: true, playsInline: true, preload: "auto", src: URL.createObjectURL(file) });
  try {
    job.progress("Opening the recording");
    await open(video);
    const times = momentsIn(spans).filter((time) => time < video.duration);
    if (!times.length) throw new Problem("The recording ends before the client speaks. Is it of this session?");
    if (!(await isLongEnough(video, spans))) return undefined;

    job.progress("Looking for faces");
    const view = await chooseView(video, times, job);
    if (!view) return undefined;
    const frames = await takeFrames(video, times, view, bytesLeft, job);
    return { frames, client_face: view.face };
  } finally {
    URL.revokeObjectURL(video.src);
    video.removeAttribute("src");
    video.load();
  }
}

function happens(video, type) {
  return new Promise((resolve, reject) => {
    video[`on${type}`] = resolve;
    video.onerror = () => reject(new Problem("This browser cannot play that recording. Try it as MP4 or WebM."));
  });
}

function seek(video, time) {
  video.currentTime = time;
  return happens(video, "seeked");
}

async function open(video) {
  await happens(video, "loadedmetadata");
  if (!video.videoWidth) throw new Problem("That recording has no picture that this browser can show.");
  // A video that a browser recorded does not state its length until it is played to the end.
  if (video.duration === Infinity) await seek(video, Number.MAX_SAFE_INTEGER);
}

async function isLongEnough({ duration }, spans) {
  const last = Math.max(...spans.map(([start]) => start));
  const length = (seconds) => (seconds < 120 ? `${Math.round(seconds)} seconds` : `${Math.round(seconds / 60)} minutes`);
  const words = `It lasts ${length(duration)}, and the client still speaks after ${length(last)}. Is it of this session?`;
  return duration >= LEAST_COVERED * last || confirmed("This recording is too short", words, "Use it for the start");
}

function momentsIn(spans) {
  return spans.flatMap(([start, end]) => {
    const count = Math.min(MOST_PER_TURN, Math.ceil((end - start) / SECONDS_APART));
    return Array.from({ length: count }, (_, step) => start + ((step + 0.5) * (end - start)) / count);
  });
}

function thinned(items, count) {
  const kept = Math.min(items.length, Math.floor(count));
  return Array.from({ length: kept }, (_, step) => items[Math.floor(((step + 0.5) * items.length) / kept)]);
}

async function still(video, time, { area, scale }) {
  await seek(video, time);
  const canvas = element("canvas", { width: Math.round(area[2] * scale), height: Math.round(area[3] * scale) });
  const context = Object.assign(canvas.getContext("2d"), { imageSmoothingQuality: "high" });
  context.drawImage(video, ...area, 0, 0, canvas.width, canvas.height);
  return canvas;
}

const jpeg = (canvas) => canvas.toDataURL("image/jpeg", 0.85);

/** Which part of the picture to send, and at what scale. */
async function chooseView(video, times, job) {
  const [width, height] = [video.videoWidth, video.videoHeight];
  const whole = { area: [0, 0, width, height], scale: Math.min(1, PREVIEW_SIDE / Math.max(width, height)) };
  let best = { faces: [] };
  for (const time of thinned(times, PREVIEWS)) {
    const canvas = await still(video, time, whole);
    const reply = await call("v1/image?model=expression", { json: { image: jpeg(canvas) }, signal: job.signal });
    const { faces } = await reply.json();
    if (faces.length > best.faces.length) best = { canvas, faces };
  }
  if (!best.faces.length) throw new Problem("No face could be found in the recording while the client speaks.");

  // Even a lone face may be the counsellor's, when the client's camera is off.
  const picked = await pickFace(best);
  if (!picked) return undefined;
  const [x, y, faceWidth, faceHeight] = picked.box.map((value) => value / whole.scale);
  const scale = Math.min(1, FACE_WIDTH / faceWidth);
  if (best.faces.length === 1) return { ...whole, scale: Math.min(scale, whole.scale) };
  const side = CROP_FACES * faceWidth;
  return { area: [x + (faceWidth - side) / 2, y + (faceHeight - side) / 2, side, side], scale, face: [0.5, 0.5] };
}

async function pickFace({ canvas, faces }) {
  const fromLeft = faces.toSorted((one, other) => one.box[0] - other.box[0]);
  const buttons = fromLeft.map(({ box: [x, y, width, height] }, index) => {
    const button = element("button", { value: index }, element("span", {}, `Face ${index + 1}`));
    const [across, down] = [(value) => `${(100 * value) / canvas.width}%`, (value) => `${(100 * value) / canvas.height}%`];
    Object.assign(button.style, { left: across(x), top: down(y), width: across(width), height: down(height) });
    return button;
  });
  byId("faces").replaceChildren(canvas, ...buttons);
  byId("face-title").textContent = faces.length > 1 ? "Which face is the client’s?" : "Is this the client?";
  byId("only-face").hidden = faces.length > 1;
  const answer = await ask(byId("face-dialog"));
  byId("faces").replaceChildren();
  if (answer === "none") throw new Problem("The recording was not compared, since it does not show the client’s face.");
  return answer ? fromLeft[answer] : undefined;
}

async function takeFrames(video, times, view, bytesLeft, job) {
  const megapixels = ((view.area[2] * view.scale + 1) * (view.area[3] * view.scale + 1)) / 1e6;
  const chosen = thinned(times, Math.min(MOST_FRAMES, limits.frames, limits.megapixels / megapixels));
  let frames = [];
  for (const time of chosen) {
    job.signal.throwIfAborted();
    job.progress("Taking stills from the recording", frames.length / chosen.length);
    frames.push({ time, image: jpeg(await still(video, time, view)) });
  }
  while (frames.length && JSON.stringify(frames).length > bytesLeft) frames = thinned(frames, 0.9 * frames.length);
  if (!frames.length) throw new Problem("The service’s size limit leaves no room for stills beside this transcript.");
  return frames;
}
