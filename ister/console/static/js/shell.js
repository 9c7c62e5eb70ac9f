// Opens links, forms and Back inside one document, so that the player bar goes on.

const PARTS = ["#sidebar", "#main"];
const REMEMBERED_PLACES = 100;
const places = new Map();
let shown = location.href;
let life, opening, isPosting;

const withoutHash = (url) => url.split("#")[0];
const scriptsOf = (page) => [...page.querySelectorAll("head script[src]")].map((script) => script.getAttribute("src")).join();
const sheetsOf = (page) => [...page.querySelectorAll("head link[rel=stylesheet]")];

// Starts each `data-script` of the page with a signal that says when the page is left.
export function startPage() {
  const { signal } = (life = new AbortController());
  const main = document.getElementById("main");
  main.querySelectorAll("[data-script]").forEach(async (element) => {
    const script = await import(element.dataset.script);
    if (!signal.aborted) script.start(element, signal);
  });
  main.querySelector("[aria-invalid=true], [autofocus]")?.focus();
}

// Makes the address that of what the page now shows, without loading it.
export function replaceAddress(url) {
  history.replaceState(null, "", url);
  shown = location.href;
}

function mayLeave() {
  const isFree = dispatchEvent(new Event("beforeunload", { cancelable: true }));
  return isFree || confirm("Leave this page? What it is doing will stop.");
}

async function addSheets(page) {
  const known = new Set(sheetsOf(document).map((sheet) => sheet.getAttribute("href")));
  const added = sheetsOf(page).filter((sheet) => !known.has(sheet.getAttribute("href")));
  await Promise.all(added.map((sheet) => new Promise((end) => {
    document.head.append(Object.assign(sheet, { onload: end, onerror: end }));
  })));
}

function swap(page, url, move) {
  places.delete(shown);
  places.set(shown, scrollY);
  if (places.size > REMEMBERED_PLACES) places.delete(places.keys().next().value);
  const staysPut = move === "back" || url === location.href;
  const focused = staysPut && document.activeElement.id;
  const { scrollTop } = document.getElementById("sidebar");
  life.abort();
  if (move === "push" && url !== location.href) history.pushState(null, "", url);
  replaceAddress(url);
  history.scrollRestoration = "manual";
  document.title = page.title;
  document.documentElement.dataset.theme = page.documentElement.dataset.theme;
  for (const part of PARTS) {
    const next = page.querySelector(part);
    if (next) document.querySelector(part).replaceWith(document.importNode(next, true));
    htmx.process(document.querySelector(part));
  }
  document.getElementById("sidebar").scrollTop = scrollTop;
  const main = document.getElementById("main");
  htmx.trigger(main, "htmx:load");
  (document.getElementById(focused) ?? main).focus({ preventScroll: true });
  const hasNotice = main.querySelector(":scope > [role=status], .callout.error:not([hidden])");
  scrollTo(0, staysPut && !hasNotice ? places.get(url) ?? 0 : 0);
  if (move !== "back") document.getElementById(decodeURIComponent(location.hash.slice(1)))?.scrollIntoView();
  startPage();
}

// Shows the page at `url`. `move` is "push", "replace" or "back"; a `body` is posted.
export async function visit(url, { move = "push", body } = {}) {
  opening?.abort();
  const { signal } = (opening = new AbortController());
  const leave = (address) => (move === "push" ? location.assign(address) : location.replace(address));
  document.body.ariaBusy = true;
  isPosting = Boolean(body);
  try {
    const reply = await fetch(url, { signal, body, method: body ? "POST" : "GET", headers: { Accept: "text/html" } });
    const isHtml = reply.headers.get("Content-Type")?.startsWith("text/html");
    if (!isHtml && !body) return reply.body?.cancel(), leave(url);
    const page = new DOMParser().parseFromString(isHtml ? await reply.text() : "", "text/html");
    const arrived = reply.redirected ? reply.url : new URL(url, location).href;
    // Signing in, another user and a new release need a document of their own. A post is never sent twice.
    const fits = page.body.dataset.user === document.body.dataset.user && scriptsOf(page) === scriptsOf(document);
    if (!fits && (!body || reply.redirected)) return leave(arrived);
    if (!page.querySelector("main")) throw new Error(`The server answered with status ${reply.status}.`);
    page.querySelector("main").id = "main";
    await addSheets(page);
    if (!signal.aborted) swap(page, body && !reply.redirected ? location.href : arrived, move);
  } catch (error) {
    if (signal.aborted) return;
    document.getElementById("offline").hidden = false;
    if (!(error instanceof TypeError)) throw error;
  } finally {
    if (!signal.aborted) document.body.ariaBusy = isPosting = false;
  }
}

// On the window, so that a page's own listeners come first.
addEventListener("click", (event) => {
  const link = event.target.closest("a[href]:not([target], [download])");
  if (!link || event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  if (link.origin !== location.origin || (link.hash && withoutHash(link.href) === withoutHash(location.href))) return;
  event.preventDefault();
  if (mayLeave()) visit(link.href);
});

addEventListener("submit", (event) => {
  // Attributes, since a field may be named "action" or "method".
  const stated = (name) => event.submitter?.getAttribute(`form${name}`) ?? event.target.getAttribute(name);
  const method = stated("method")?.toLowerCase();
  const url = new URL(stated("action") ?? "", location);
  if (event.defaultPrevented || stated("target") || method === "dialog" || url.origin !== location.origin) return;
  event.preventDefault();
  if (isPosting || !mayLeave()) return;
  const fields = new FormData(event.target, event.submitter);
  if (method === "post") return visit(url, { body: stated("enctype") === "multipart/form-data" ? fields : new URLSearchParams(fields) });
  url.search = new URLSearchParams(fields);
  visit(url);
});

addEventListener("popstate", (event) => {
  event.stopImmediatePropagation(); // htmx would reload the document.
  if (withoutHash(location.href) === withoutHash(shown)) return;
  if (mayLeave()) visit(location.href, { move: "back" });
  else history.pushState(null, "", shown);
}, true);
for (const name of ["htmx:replacedInHistory", "htmx:pushedIntoHistory"]) addEventListener(name, () => (shown = location.href));
addEventListener("pagehide", () => (history.scrollRestoration = "auto"));
