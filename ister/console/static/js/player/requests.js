// The players' requests. A network cut is retried; anything else becomes a message.

const RETRY_MS = 2000;
const MAX_RETRIES = 60;
// A file that was moved is found again by the next scan, which takes a few seconds.
const MAX_RETRIES_IF_MOVED = 4;
const PASSING = [408, 429, 502, 503, 504];
const UNREACHABLE = "The server does not answer.";
export const SIGNED_OUT = "You are signed out. Reload the page to sign in again.";

// What may pass by itself: the server is away, or a disk or source that it reads from.
export class Outage extends Error {}

async function refusalOf(reply) {
  if (reply.status === 401 || reply.headers.has("HX-Refresh")) return SIGNED_OUT;
  if (reply.ok) return null;
  const text = await reply.text();
  if (reply.headers.get("Content-Type")?.includes("json")) return JSON.parse(text).detail ?? "It cannot be played.";
  const page = new DOMParser().parseFromString(text, "text/html");
  return page.querySelector("main .empty p")?.textContent ?? `The server answered with status ${reply.status}.`;
}

// Returns a good reply, and calls `onWait` with a message while there is none.
// A failing disk or source is asked again only while `isWanted`.
export async function persistently(url, { signal, onWait, headers, mayHaveMoved, isWanted = () => true } = {}) {
  let reason;
  for (let tries = 0; tries <= MAX_RETRIES; tries++) {
    // With this header, a page tells a script that it is signed out, and does not redirect.
    const reply = await fetch(url, { signal, headers: { "HX-Request": "true", ...headers } }).catch(() => null);
    signal?.throwIfAborted();
    const awaitsScan = mayHaveMoved && reply?.status === 404 && tries < MAX_RETRIES_IF_MOVED;
    if (reply && !awaitsScan && !PASSING.includes(reply.status)) {
      if (tries) onWait?.("");
      const refusal = await refusalOf(reply);
      if (refusal) throw new Error(refusal);
      return reply;
    }
    const stated = (await reply?.json().catch(() => null))?.detail;
    reason = stated ?? UNREACHABLE;
    if (stated && tries && !isWanted()) break;
    if (reply?.status !== 503 || tries) onWait?.(`${reason} Trying again…`);
    await new Promise((wake) => setTimeout(wake, RETRY_MS));
  }
  throw new Outage(`${reason} Press Play to try again.`);
}

export const getJson = async (url, options) => (await persistently(url, options)).json();

export function post(url, fields) {
  const csrfmiddlewaretoken = document.querySelector("[name=csrfmiddlewaretoken]").value;
  return fetch(url, { method: "POST", body: new URLSearchParams({ csrfmiddlewaretoken, ...fields }), keepalive: true });
}

export function withQuery(url, values) {
  const address = new URL(url, location);
  for (const [name, value] of Object.entries(values)) address.searchParams.set(name, value);
  return address.href;
}
