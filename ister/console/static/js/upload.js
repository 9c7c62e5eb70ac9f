// The upload page: choosing, the preview, progress, and going on after a reload.

import { ask, isOpen, sendAll } from "./transfer.js";

const MAX_ROWS = 200;
const VERDICTS = {
  RECOGNISED: ["Ready", "ok"],
  EXISTS: ["Already there", ""],
  IGNORED: ["Not sent", ""],
  INVALID: ["Refused", "error"],
  DUPLICATE: ["Twice in the list", "warning"],
  BUSY: ["In another upload", "warning"],
  PENDING: ["Waiting", ""],
  UPLOADING: ["Sending", "info"],
  COMPLETED: ["Done", "ok"],
  SKIPPED: ["Skipped", "warning"],
  FAILED: ["Failed", "error"],
};
const BUTTONS = { preview: ["start"], sending: ["pause", "abort"], paused: ["resume", "abort"], waiting: ["abort"], ended: [] };

const byId = (id) => document.getElementById(id);
const api = byId("target").dataset.api;
const STORED = `ister-upload:${api}`;
const rows = new Map();
let sources = new Map();
let state, session, stopper, previews = 0;

const sessionUrl = () => `${api}/sessions/${session.sessionId}`;
const counted = (count) => `${count.toLocaleString("en")} file${count === 1 ? "" : "s"}`;
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

function size(bytes) {
  const power = Math.min(Math.floor(Math.log2(bytes || 1) / 10), 4);
  return `${(bytes / 1024 ** power).toFixed(power ? 1 : 0)} ${["bytes", "KB", "MB", "GB", "TB"][power]}`;
}

function meaning({ detail, recognition: known }) {
  if (detail || !known) return detail ?? "";
  const episode = known.episodes && `S${known.season} E${known.episodes.join(", ")}`;
  const names = [known.series, known.artist, known.author, known.album, known.book, known.title, known.year];
  return [...names, episode, known.platform].filter(Boolean).join(" · ");
}

function enter(next, summary) {
  state = next;
  byId("plan").hidden = false;
  byId("summary").textContent = summary;
  byId("target").disabled = !["preview", "ended"].includes(state);
  byId("drop").hidden = ["sending", "paused"].includes(state);
  byId("meter").hidden = state === "preview";
  byId("hint").textContent = state === "waiting"
    ? "An upload is unfinished. Choose the same files again, and it goes on where it stopped."
    : "You see what Ister makes of them before anything is sent.";
  const hadFocus = byId("plan").contains(document.activeElement);
  for (const id of ["start", "pause", "resume", "abort"]) byId(id).hidden = !BUTTONS[state].includes(id);
  if (hadFocus) byId(BUTTONS[state][0])?.focus();
}

function paint(entry) {
  const row = rows.get(entry.relativePath);
  if (!row) return;
  const [label, tone] = VERDICTS[entry.status];
  row.querySelector(".path").textContent = entry.relativePath;
  row.querySelector("small").textContent = [size(entry.size), meaning(entry)].filter(Boolean).join(" · ");
  Object.assign(row.querySelector(".badge"), { textContent: label, className: `badge ${tone}` });
}

// What needs attention comes first, as a long list is cut off.
function list(entries) {
  const isFine = (entry) => ["RECOGNISED", "COMPLETED"].includes(entry.status);
  const shown = entries.toSorted((a, b) => isFine(a) - isFine(b)).slice(0, MAX_ROWS);
  rows.clear();
  const items = shown.map((entry) => {
    rows.set(entry.relativePath, byId("entry").content.firstChild.cloneNode(true));
    paint(entry);
    return rows.get(entry.relativePath);
  });
  const rest = Object.assign(document.createElement("li"), { textContent: `And ${counted(entries.length - shown.length)} more.` });
  byId("entries").replaceChildren(...items, ...(entries.length > MAX_ROWS ? [rest] : []));
}

// Shows how far the session is, and returns a function that keeps that up to date.
function startMeter() {
  const sent = new Map(session.files.map((file) => [file, file.status === "COMPLETED" ? file.size : file.receivedBytes]));
  const [total, before, began] = [sum(session.files.map((file) => file.size)), sum([...sent.values()]), Date.now()];
  let done = before;
  const draw = () => {
    const rate = (done - before) / ((Date.now() - began) / 1000);
    const pace = rate > 0 ? ` · ${size(rate)} a second · about ${Math.ceil((total - done) / rate / 60)} min left` : "";
    Object.assign(byId("meter").firstChild, { max: total || 1, value: done });
    byId("meter").lastChild.textContent = `${size(done)} of ${size(total)}${pace}`;
  };
  draw();
  list(session.files);
  return (file, bytes) => {
    done += bytes - sent.get(file);
    sent.set(file, bytes);
    paint(file);
    draw();
  };
}

const plan = () => ({
  directoryId: byId("directory").value,
  targetParent: byId("parent").value.trim() || null,
  overwrite: byId("overwrite").checked,
  entries: [...sources].map(([relativePath, file]) => ({ relativePath, size: file.size })),
});

async function preview() {
  if (!sources.size) return;
  const turn = ++previews;
  byId("start").disabled = true;
  const judged = await ask("POST", `${api}/preview`, plan());
  if (turn !== previews) return;
  enter("preview", `${counted(judged.uploadFiles)} to send, ${size(judged.uploadBytes)}`);
  byId("start").disabled = !judged.uploadFiles;
  list(judged.entries);
}

async function begin() {
  byId("start").disabled = true;
  session = await ask("POST", `${api}/sessions`, plan()).finally(() => (byId("start").disabled = false));
  localStorage.setItem(STORED, JSON.stringify({ sessionId: session.sessionId, newest: newest() }));
  await send();
}

// A file that was changed meanwhile must not be joined to its old first half.
const newest = () => [...sources.values()].reduce((latest, file) => Math.max(latest, file.lastModified), 0);

async function send() {
  const { signal } = (stopper = new AbortController());
  enter("sending", `Sending ${counted(session.files.length)}`);
  try {
    session = await ask("GET", sessionUrl());
    await sendAll(sessionUrl(), session.files, sources, signal, startMeter());
    if (signal.aborted) return;
    const failure = session.files.find((file) => file.detail);
    session = await ask("GET", sessionUrl());
    if (session.status !== "ACTIVE") end();
    if (failure) throw new Error(`${failure.relativePath}: ${failure.detail}`);
  } finally {
    if (state === "sending" && !signal.aborted) enter("paused", "Stopped");
  }
}

function end() {
  localStorage.removeItem(STORED);
  const arrived = session.files.filter((file) => file.status === "COMPLETED").length;
  enter("ended", `${arrived.toLocaleString("en")} of ${counted(session.files.length)} arrived`);
  startMeter();
  sources = new Map();
}

async function choose(chosen) {
  sources = new Map(chosen);
  if (state !== "waiting") return preview();
  const since = JSON.parse(localStorage.getItem(STORED))?.newest;
  const isSame = (file, source) => source?.size === file.size && source.lastModified <= since;
  const odd = session.files.find((file) => isOpen(file) && !isSame(file, sources.get(file.relativePath)));
  if (odd) throw new Error(`${odd.relativePath} is not among these, or has changed. Choose the same files, or give up.`);
  await send();
}

async function filesUnder(entry) {
  if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise((...ends) => entry.file(...ends))]];
  const reader = entry.createReader();
  const found = [];
  for (let batch; (batch = await new Promise((...ends) => reader.readEntries(...ends))).length; ) {
    found.push((await Promise.all(batch.map(filesUnder))).flat());
  }
  return found.flat();
}

async function recall() {
  session = JSON.parse(localStorage.getItem(STORED));
  if (!session) return;
  session = await ask("GET", sessionUrl()).catch((error) => {
    if (error.status !== 404) throw error;
  });
  if (session?.status !== "ACTIVE") return localStorage.removeItem(STORED);
  byId("directory").value = session.directoryId;
  enter("waiting", `${counted(session.files.filter(isOpen).length)} left to send`);
  startMeter();
}

const guarded = (action) => async (event) => {
  byId("error").hidden = true;
  try {
    await action(event);
  } catch (error) {
    Object.assign(byId("error"), { textContent: error.message, hidden: false });
  }
};
const on = (id, name, action) => byId(id).addEventListener(name, guarded(action));

on("target", "change", preview);
on("start", "click", begin);
on("resume", "click", send);
on("pause", "click", () => {
  stopper.abort();
  enter("paused", "Paused");
});
on("abort", "click", async () => {
  if (!confirm("Give up this upload? Files that have arrived stay.")) return;
  stopper?.abort();
  enter(state === "sending" ? "paused" : state, "Giving up");
  session = await ask("POST", `${sessionUrl()}/abort`);
  end();
});
for (const id of ["files", "folder"]) {
  document.querySelector(`[data-opens=${id}]`).onclick = () => byId(id).click();
  on(id, "change", ({ target }) => {
    const chosen = [...target.files].map((file) => [file.webkitRelativePath || file.name, file]);
    target.value = "";
    return choose(chosen);
  });
}
addEventListener("dragover", (event) => {
  event.preventDefault();
  byId("drop").classList.add("over");
});
addEventListener("dragleave", () => byId("drop").classList.remove("over"));
addEventListener("drop", guarded(async (event) => {
  event.preventDefault();
  byId("drop").classList.remove("over");
  const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  if (!byId("drop").hidden) await choose((await Promise.all(entries.map(filesUnder))).flat());
}));
addEventListener("beforeunload", (event) => state === "sending" && event.preventDefault());
guarded(recall)();
