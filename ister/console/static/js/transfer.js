// The upload protocol: requests, and sending a session's files in chunks.

const FILES_AT_ONCE = 3;
const CHECKED_BYTES = 4 * 1024 * 1024;
const RETRY_MS = 2000;
const MAX_RETRIES = 90;
const PASSING = [0, 408, 429, 500, 502, 503, 504];

export class Refusal extends Error {
  constructor(status, body) {
    super(body?.detail ?? (status ? `The server answered with status ${status}.` : "The server cannot be reached."));
    Object.assign(this, { status, body });
  }
}

export const isOpen = (file) => ["PENDING", "UPLOADING"].includes(file.status);

// XMLHttpRequest, as fetch does not say how much of a body is sent.
export function ask(method, url, body, { signal, onProgress } = {}) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const request = Object.assign(new XMLHttpRequest(), { responseType: "json" });
    const abort = () => request.abort();
    request.open(method, url);
    request.setRequestHeader("X-CSRFToken", document.querySelector("[name=csrfmiddlewaretoken]").value);
    request.setRequestHeader("Content-Type", body instanceof Blob ? "application/octet-stream" : "application/json");
    request.upload.onprogress = ({ loaded }) => onProgress?.(loaded);
    request.onloadend = () => {
      signal?.removeEventListener("abort", abort);
      if (request.status >= 200 && request.status < 300) resolve(request.response);
      else reject(new Refusal(request.status, request.response));
    };
    signal?.addEventListener("abort", abort);
    request.send(body instanceof Blob ? body : JSON.stringify(body));
  });
}

export async function persistently(method, url, body, options) {
  for (let tries = 0; ; tries++) {
    try {
      return await ask(method, url, body, options);
    } catch (error) {
      if (error.status === 409 && error.body?.receivedBytes !== undefined) return error.body;
      if (options.signal.aborted || !PASSING.includes(error.status) || tries === MAX_RETRIES) throw error;
      await new Promise((wake) => setTimeout(wake, RETRY_MS));
    }
  }
}

const CRC_TABLE = Int32Array.from({ length: 256 }, (_, value) => {
  for (let bit = 0; bit < 8; bit++) value = (value >>> 1) ^ (value & 1 ? 0xedb88320 : 0);
  return value;
});

// Browsers offer no digest to a page on plain HTTP.
async function crc32(blob) {
  let sum = -1;
  for (let start = 0; start < blob.size; start += CHECKED_BYTES) {
    const bytes = new Uint8Array(await blob.slice(start, start + CHECKED_BYTES).arrayBuffer());
    for (let at = 0; at < bytes.length; at++) sum = CRC_TABLE[(sum ^ bytes[at]) & 255] ^ (sum >>> 8);
  }
  return ~sum >>> 0;
}

// Says whether what the server has of a file is provably this source's.
export async function holdsStoredBytes(file, source) {
  for (const { offset, length, crc32: stored } of file.stored ?? []) {
    if (stored !== (await crc32(source.slice(offset, offset + length)))) return false;
  }
  return true;
}

async function sendFile(url, turn, file, source, signal, changed) {
  const send = async (offset) => {
    const before = file.receivedBytes;
    const onProgress = (bytes) => changed(file, before + bytes);
    const chunk = source.slice(offset, offset + file.chunkSize);
    Object.assign(file, await persistently("POST", `${url}/chunk?turn=${turn}&offset=${offset}`, chunk, { signal, onProgress }));
    changed(file, file.receivedBytes);
  };
  if (file.completedParts) {
    for (let part = 1; (part - 1) * file.chunkSize < file.size; part++) {
      if (!file.completedParts.includes(part)) await send((part - 1) * file.chunkSize);
    }
  } else {
    while (isOpen(file) && file.receivedBytes < file.size) await send(file.receivedBytes);
  }
  Object.assign(file, await persistently("POST", `${url}/complete?turn=${turn}`, undefined, { signal }));
  changed(file, file.receivedBytes);
}

// One file's refusal stops no other. `changed` gets a file and how much of it is sent.
export async function sendAll(url, { files, turn = 0 }, sources, signal, changed) {
  const waiting = files.filter(isOpen).reverse();
  const work = async () => {
    for (let file; !signal.aborted && (file = waiting.pop()); ) {
      try {
        await sendFile(`${url}/files/${file.fileId}`, turn, file, sources.get(file.relativePath), signal, changed);
      } catch (error) {
        if (signal.aborted) return;
        file.detail = error.message;
        if (PASSING.includes(error.status)) waiting.length = 0;
        changed(file, file.receivedBytes);
      }
    }
  };
  await Promise.all(Array.from({ length: FILES_AT_ONCE }, work));
}
