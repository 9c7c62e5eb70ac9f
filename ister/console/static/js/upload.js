// The upload page: choosing, the preview, progress, and going on with an unfinished upload.

import { ask, holdsStoredBytes, isOpen, persistently, sendAll } from "./transfer.js";

const MAX_ROWS = 200;
const TYPING_MS = 300;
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
const BUTTONS = { preview: ["start"], sending: ["pause", "abort"], paused: ["resume", "abort"], waiting: ["abort"], ended: ["arrivals"] };

const byId = (id) => document.getElementById(id);
const rows = new Map();
let api, sources, state, session, stopper, typing, isPlaceChosen, previews = 0;
const byPath = new Intl.Collator(undefined, { numeric: true }).compare;

const sessionUrl = () => `${api}/sessions/${session.sessionId}`;
const counted = (count) => `${count.toLocaleString("en")} file${count === 1 ? "" : "s"}`;
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

function size(bytes) {
  const power = Math.min(Math.floor(Math.log2(bytes || 1) / 10), 4);
  return `${(bytes / 1024 ** power).toFixed(power ? 1 : 0)} ${["bytes", "KB", "MB", "GB", "TB"][power]}`;
}

function meaning({ detail, outcome, recognition: known }) {
  if (detail || !known) return detail ?? "";
  const episode = known.episodes && `S${known.season} E${known.episodes.join(", ")}`;
  const names = [known.series, known.artist, known.author, known.album, known.book, known.title, known.year];
  return [...names, episode, known.platform, outcome].filter(Boolean).join(" · ");
}

function enter(next, summary) {
  state = next;
  byId("plan").hidden = false;
  byId("summary").textContent = summary;
  byId("target").disabled = !["preview", "ended"].includes(state);
  byId("drop").hidden = ["sending", "paused"].includes(state);
  byId("meter").hidden = state === "preview";
  byId("hint").textContent = state === "waiting"
    ? "Choose the same files again, and it goes on where it stopped."
    : "You see what Ister makes of them before anything is sent.";
  const hadFocus = byId("plan").contains(document.activeElement);
  for (const id of ["start", "pause", "resume", "abort", "arrivals"]) byId(id).hidden = !BUTTONS[state].includes(id);
  if (hadFocus) byId(BUTTONS[state][0])?.focus();
}

function verdict({ status, warning }) {
  if (status === "EXISTS" && byId("overwrite").checked) return ["Will be replaced", "warning"];
  if (status === "RECOGNISED" && warning) return ["Check this", "warning"];
  if (status === "UPLOADING" && state !== "sending") return ["Partly sent", ""];
  if (status === "FAILED" && session.status === "ABORTED") return ["Given up", ""];
  return VERDICTS[status];
}

function paint(entry) {
  const row = rows.get(entry.relativePath);
  if (!row) return;
  const [label, tone] = verdict(entry);
  const root = byId("directory").selectedOptions[0]?.dataset.path.replace(/\/$/, "");
  row.querySelector(".path").textContent = entry.targetPath?.replace(`${root}/`, "") ?? entry.relativePath;
  row.querySelector("small").textContent = [size(entry.size), meaning(entry)].filter(Boolean).join(" · ");
  Object.assign(row.querySelector("small.warning"), { textContent: entry.warning ?? "", hidden: !entry.warning });
  Object.assign(row.querySelector(".badge"), { textContent: label, className: `badge ${tone}` });
}

// A long list is cut off, so what needs attention is kept first.
function list(entries) {
  const isFine = (entry) => ["RECOGNISED", "COMPLETED"].includes(entry.status) && !entry.warning;
  const inOrder = (a, b) => byPath(a.relativePath, b.relativePath);
  const shown = entries.toSorted((a, b) => isFine(a) - isFine(b) || inOrder(a, b)).slice(0, MAX_ROWS).sort(inOrder);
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
  skipEmpty: true,
  entries: [...sources].sort(([a], [b]) => byPath(a, b)).map(([relativePath, file]) => ({ relativePath, size: file.size })),
});

async function preview() {
  clearTimeout(typing);
  if (!sources.size || byId("target").disabled) return;
  const turn = ++previews;
  const judged = await ask("POST", `${api}/preview`, plan());
  if (turn !== previews) return;
  const fitting = byId("directory").querySelector(`[data-type="${judged.suggestedLibraryType}"]`);
  if (fitting && !isPlaceChosen && judged.libraryType !== judged.suggestedLibraryType) {
    fitting.selected = true;
    return preview();
  }
  enter("preview", `${counted(judged.uploadFiles)} to send, ${size(judged.uploadBytes)}`);
  byId("start").disabled = !judged.uploadFiles;
  list(judged.entries);
}

async function begin() {
  clearTimeout(typing);
  previews++;
  byId("start").disabled = true;
  session = await ask("POST", `${api}/sessions`, plan()).finally(() => (byId("start").disabled = false));
  await send(async () => session);
}

// Takes the session over. A file that differs from its stored beginning starts again.
async function takeOver(signal) {
  session = await persistently("GET", sessionUrl(), undefined, { signal });
  const changed = [];
  for (const file of session.files.filter(isOpen)) {
    if (!(await holdsStoredBytes(file, sources.get(file.relativePath)))) changed.push(file.fileId);
  }
  const taken = await persistently("POST", `${sessionUrl()}/resume`, { restartFileIds: changed }, { signal });
  for (const file of taken.files.filter(({ fileId }) => changed.includes(fileId))) {
    file.warning = "This is not the file that was begun, so it is sent from its start.";
  }
  return taken;
}

async function send(prepare) {
  const { signal } = (stopper = new AbortController());
  enter("sending", `Sending ${counted(session.files.length)}`);
  try {
    const sent = (session = await prepare(signal));
    await sendAll(sessionUrl(), sent, sources, signal, startMeter());
    if (signal.aborted) return;
    const failure = sent.files.find((file) => file.detail);
    session = await persistently("GET", sessionUrl(), undefined, { signal });
    session.files.forEach((file, index) => (file.warning = sent.files[index].warning));
    if (session.status !== "ACTIVE") end();
    if (failure) throw new Error(`${failure.relativePath}: ${failure.detail}`);
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    if (state === "sending" && !signal.aborted) pause("Stopped");
  }
}

function pause(summary) {
  enter("paused", summary);
  list(session.files);
}

function end() {
  const arrived = session.files.filter((file) => file.status === "COMPLETED").length;
  enter("ended", `${arrived.toLocaleString("en")} of ${counted(session.files.length)} arrived`);
  Object.assign(byId("arrivals"), { href: `${byId("arrivals").dataset.base}/${session.sessionId}/arrivals`, hidden: !arrived });
  startMeter();
  sources = new Map();
}

async function choose(chosen) {
  sources = new Map(chosen);
  if (state !== "waiting") return preview();
  // The files may have been sent inside their folder, and now be chosen without it.
  const byName = new Map(chosen.map(([, source]) => [source.name, source]));
  for (const { relativePath, size, stored } of session.files.filter(isOpen)) {
    const source = sources.get(relativePath) ?? (stored && byName.get(relativePath.split("/").pop()));
    if (source?.size !== size) throw new Error(`${relativePath} is not among these, or has changed. Choose the same files, or give up.`);
    sources.set(relativePath, source);
  }
  await send(takeOver);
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

function unlist(row) {
  row.remove();
  byId("unfinished").hidden = !byId("unfinished").querySelector("li");
}

async function recall(row) {
  if (["sending", "paused"].includes(state)) throw new Error("Finish or give up the upload below first.");
  session = await ask("GET", `${api}/sessions/${row.dataset.session}`);
  byId("directory").value = session.directoryId;
  const [file] = session.files;
  const root = byId("directory").selectedOptions[0]?.dataset.path.replace(/\/$/, "") ?? "";
  byId("parent").value = file.targetPath.slice(root.length + 1, -file.relativePath.length - 1);
  byId("overwrite").checked = session.overwrite;
  unlist(row);
  if (session.status !== "ACTIVE") return end();
  enter("waiting", `${counted(session.files.filter(isOpen).length)} left to send`);
  startMeter();
  document.querySelector("[data-opens=files]").focus();
}

const mayGiveUp = () => confirm("Give up this upload? Files that have arrived stay.");

const guarded = (action) => async (event) => {
  const shown = Object.assign(byId("error"), { hidden: true });
  try {
    await action(event);
  } catch (error) {
    Object.assign(shown, { textContent: error.message, hidden: false });
  }
};
const on = (id, name, action) => byId(id).addEventListener(name, guarded(action));

export function start(target, signal) {
  [api, sources] = [target.dataset.api, new Map()];
  state = session = isPlaceChosen = undefined;
  signal.addEventListener("abort", () => {
    stopper?.abort();
    clearTimeout(typing);
    previews++;
  });
  on("directory", "change", () => ((isPlaceChosen = true), preview()));
  on("overwrite", "change", preview);
  on("parent", "input", () => {
    clearTimeout(typing);
    typing = setTimeout(guarded(preview), TYPING_MS);
  });
  on("start", "click", begin);
  on("resume", "click", () => send(takeOver));
  on("pause", "click", () => {
    stopper.abort();
    pause("Paused");
  });
  for (const row of document.querySelectorAll("[data-session]")) {
    row.querySelector("[data-resumes]").onclick = guarded(() => recall(row));
    row.querySelector("[data-gives-up]").onclick = guarded(async () => {
      if (!mayGiveUp()) return;
      await ask("POST", `${api}/sessions/${row.dataset.session}/abort`);
      unlist(row);
      await preview();
    });
  }
  on("abort", "click", async () => {
    if (!mayGiveUp()) return;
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
  }, { signal });
  addEventListener("dragleave", () => byId("drop").classList.remove("over"), { signal });
  addEventListener("drop", guarded(async (event) => {
    event.preventDefault();
    byId("drop").classList.remove("over");
    const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
    if (!byId("drop").hidden) await choose((await Promise.all(entries.map(filesUnder))).flat());
  }), { signal });
  addEventListener("beforeunload", (event) => state === "sending" && event.preventDefault(), { signal });
}
