// Shows an EPUB through epub.js. Its chapters are in sandboxed frames, which run no scripts.

import "../../vendor/epub.min.js";
import { firstShown, parseLocation, targetOf, writeLocation } from "./locations.js";

const SCALES = [0.7, 0.8, 0.9, 1, 1.1, 1.25, 1.4, 1.6, 1.8, 2, 2.5];
const TYPE_PX = 18;
const PAGE_EM = 40;
const TWO_PAGES_EM = 54;
const APPLE_OPTIONS = "META-INF/com.apple.ibooks.display-options.xml"; // epub.js asks every book for it.
const EPUB = "http://www.idpf.org/2007/ops";
const NOTHING = "http://book.invalid/"; // Only to resolve paths against.

const pathOf = (href, base = "") => new URL(href, new URL(base, NOTHING));
const plain = (url) => url.pathname.slice(1).replace(/(%[0-9a-f]{2})+/gi, decodeURIComponent);
const flat = (entries) => entries.flatMap((entry) => [entry, ...flat(entry.children)]);
const missing = () => new DOMParser().parseFromString("<p>This part of the book is missing from its file.</p>", "text/html");

async function get(url, responseType) {
  const request = Object.assign(new XMLHttpRequest(), { responseType });
  request.open("GET", url);
  request.overrideMimeType("application/xhtml+xml");
  await new Promise((end) => Object.assign(request, { onloadend: end }).send());
  if (request.status !== 200 && request.status !== 404) throw new Error(`Cannot load ${url}`);
  return request.status === 200 ? request.response : missing();
}

// The browser finds the encoding. Many chapters are no well-formed XML, and are then read as HTML,
// in which an element such as <title/> would never end.
async function loadDocument(url) {
  const parsed = await get(url, "document");
  if (parsed) return parsed.documentElement.localName === "svg" ? pageAround(parsed.documentElement) : parsed;
  const html = (await get(url, "text")).replace(/<(title|script|style|iframe|a|div|span)\b([^<>]*)\/>/gi, "<$1$2></$1>");
  return new DOMParser().parseFromString(html, "text/html");
}

// A part of a book may be a bare drawing, but epub.js needs a head and a body.
function pageAround(drawing) {
  const page = new DOMParser().parseFromString('<html xmlns="http://www.w3.org/1999/xhtml"><head><meta name="viewport"/></head><body style="margin: 0"/></html>', "application/xhtml+xml");
  const [, , width, height] = drawing.getAttribute("viewBox")?.trim().split(/[\s,]+/) ?? [];
  if (height) page.querySelector("meta").content = `width=${width}, height=${height}`;
  page.body.append(drawing);
  return page;
}

// The frame is parsed as HTML, where a tag such as <svg:image> would draw nothing.
function withoutPrefixes(markup) {
  const declared = markup.matchAll(/xmlns:(\w+)="http:\/\/www\.w3\.org\/(?:2000\/svg|1998\/Math\/MathML)"/g);
  const prefixes = new Set([...declared].map(([, prefix]) => prefix));
  return markup.replace(/(<\/?)(\w+):/g, (tag, start, prefix) => (prefixes.has(prefix) ? start : tag));
}

export class Text {
  static defaults = { scale: 1, theme: "auto", face: "own", columns: true };
  place = null;
  #book;
  #rendition;
  #sizes;
  #contents = [];
  #anchor; // Stays as it is while the layout changes, so that the place does not drift.
  #size;
  #work = Promise.resolve();
  #fail;

  constructor(leaves, data, settings, reader) {
    Object.assign(this, { leaves, settings, reader, url: data.epub });
  }

  get scale() {
    return this.settings.scale;
  }

  get isRightToLeft() {
    return this.#book?.packaging?.metadata.direction === "rtl";
  }

  contents() {
    return this.#contents;
  }

  open({ location, fraction }) {
    return this.#run(async () => {
      await this.#load();
      const stated = parseLocation(location);
      const section = stated && this.#sections.find(({ idref }) => idref === stated.spine);
      // A book that was only marked as read has no place, and starts over.
      await this.#draw(section ? { ...stated, section } : this.#at(location || fraction < 1 ? fraction : 0));
    });
  }

  seek(fraction) {
    return this.#move(() => this.#draw(this.#at(fraction)));
  }

  // Returns whether there was a page to turn to.
  turn(step) {
    return this.#run(async () => {
      if (!this.#rendition) await this.#draw(this.#anchor);
      const { atStart, atEnd } = this.#rendition.currentLocation();
      if (step > 0 ? atEnd : atStart) return false;
      await (step > 0 ? this.#rendition.next() : this.#rendition.prev());
      this.#anchor = this.#shownPlace();
      return true;
    });
  }

  zoom(factor) {
    const nearest = SCALES.findIndex((scale) => scale >= this.scale);
    this.settings.scale = factor ? SCALES[nearest + Math.sign(factor - 1)] ?? this.scale : 1;
    this.restyle();
  }

  restyle() {
    this.#size = null;
    this.resize();
  }

  resize() {
    if (this.#anchor) this.#run(() => this.#size !== this.#room() && this.#draw(this.#anchor));
  }

  // Follows the link at a point of the window, if there is one.
  followAt(x, y) {
    for (const { document: chapter, window: { frameElement }, sectionIndex } of this.#rendition?.getContents() ?? []) {
      const frame = frameElement.getBoundingClientRect();
      const link = chapter.elementFromPoint(x - frame.x, y - frame.y)?.closest("a[href]");
      if (link) return this.#follow(link, sectionIndex), true;
    }
    return false;
  }

  close() {
    this.#rendition?.destroy();
    this.#rendition = null;
  }

  get #sections() {
    return this.#book.spine.spineItems;
  }

  get #isFixed() {
    return this.#book.packaging.metadata.layout === "pre-paginated";
  }

  // Returns how wide a fixed page is at full height. With more room, a spread would fall apart.
  async #fixedWidth(section) {
    const root = await section.load((url) => this.#book.load(url));
    const viewport = root.querySelector("meta[name=viewport]")?.getAttribute("content") ?? this.#book.packaging.metadata.viewport;
    const [width, height] = ["width", "height"].map((side) => viewport?.match(`${side}\\s*=\\s*([\\d.]+)`)?.[1]);
    return (this.leaves.clientHeight * width) / height || Infinity;
  }

  #room() {
    return `${this.leaves.clientWidth} ${this.leaves.clientHeight}`;
  }

  // Does one thing at a time, so that quick key presses all count. Returns undefined on a failure.
  #run(task) {
    return (this.#work = this.#work.then(async () => {
      if (!this.leaves.isConnected) return undefined;
      try {
        // After a failed request, epub.js would wait for ever.
        const result = await Promise.race([task(), new Promise((_, reject) => (this.#fail = reject))]);
        this.#describe();
        this.reader.shown(true);
        return result;
      } catch (error) {
        console.warn(error);
        this.close();
        this.reader.shown(false);
        return undefined;
      }
    }));
  }

  #move(task) {
    return this.#run(async () => {
      await task();
      this.#anchor = this.#shownPlace();
    });
  }

  async #load() {
    if (this.#sizes) return;
    const reply = await fetch(`${this.url}/sizes`);
    if (!reply.ok) throw new Error(`Cannot list the book: ${reply.status}`);
    const sizes = await reply.json();
    const requestMethod = async (url) => {
      if (url.endsWith(APPLE_OPTIONS) && !sizes[APPLE_OPTIONS]) return missing();
      return loadDocument(url).catch((error) => new Promise(() => this.#fail(error)));
    };
    const book = (this.#book = new ePub.Book({ requestMethod }));
    await book.open(`${location.origin}${this.url}/resource/`, "directory");
    await book.ready;
    const { navPath, ncxPath } = book.packaging;
    const entryOf = ({ href, label, subitems }) => {
      const target = pathOf(href, navPath || ncxPath);
      return { id: target.href, target, section: this.#sectionAt(target), label: label.trim(), children: subitems.map(entryOf), open: () => this.#jump(target) };
    };
    const unnamed = () => this.#sections.filter(({ linear }) => linear).map(({ href }, n) => ({ href: pathOf(href).href, label: `Part ${n + 1}`, subitems: [] }));
    this.#contents = (book.navigation.toc.length ? book.navigation.toc : unnamed()).map(entryOf);
    book.spine.hooks.serialize.register((_, section) => {
      section.output = `<!DOCTYPE html>${withoutPrefixes(section.output).replace(/<\/head>|$/, `<style>${this.#styles()}</style>$&`)}`;
    });
    this.#sizes = this.#sections.map(({ href, linear }) => (linear ? sizes[plain(pathOf(href, book.container.packagePath))] ?? 1 : 0));
  }

  #sectionAt(url) {
    return this.#sections.find(({ href }) => plain(pathOf(href)) === plain(url));
  }

  #at(fraction) {
    let left = fraction * this.#sizes.reduce((sum, size) => sum + size, 0);
    const last = this.#sizes.findLastIndex(Boolean);
    let index = 0;
    for (; index < last && left >= this.#sizes[index]; index++) left -= this.#sizes[index];
    return { section: this.#sections[index], share: left / (this.#sizes[index] || 1) };
  }

  #styles() {
    if (this.#isFixed) return "";
    const { color, backgroundColor } = getComputedStyle(this.leaves.parentElement);
    const isPlain = backgroundColor === "rgb(255, 255, 255)";
    const isDark = parseInt(backgroundColor.slice(4)) < 128;
    const running = "body, p, li, blockquote, dd, td, div";
    return `
      html { font-size: ${TYPE_PX * this.scale}px !important; color: ${color}; background: none !important; line-height: 1.5; -webkit-text-size-adjust: none; }
      body { font-size: 1rem !important; background: none !important; overflow-wrap: break-word; }
      ${this.scale === 1 ? "" : "p, li { font-size: 1rem !important; } /* Some books fix it in points. */"}
      img, svg, video { max-width: 100%; max-height: 90vh; object-fit: contain; }
      pre { white-space: pre-wrap; }
      ${isPlain ? "" : `body, body * { color: ${color} !important; background-color: transparent !important; }`}
      ${isDark ? "body img { background-color: #fff !important; } /* Drawings are often black on nothing. */" : ""}
      ${this.settings.face === "own" ? "" : `${running} { font-family: ${this.settings.face} !important; }`}`;
  }

  // Lays the book out anew, at a place.
  async #draw(anchor) {
    this.close();
    this.#anchor = anchor;
    this.#size = this.#room();
    const em = TYPE_PX * this.scale;
    const pages = this.settings.columns && this.leaves.clientWidth >= TWO_PAGES_EM * em ? 2 : 1;
    const pageWidth = this.#isFixed ? await this.#fixedWidth(anchor.section) : PAGE_EM * em;
    // With a multiple of 24, epub.js comes to columns of whole pixels.
    const width = Math.floor(Math.min(this.leaves.clientWidth, pages * pageWidth) / 24) * 24;
    const options = { width, height: this.leaves.clientHeight, spread: pages > 1 ? "auto" : "none", minSpreadWidth: 1, flow: "paginated", resizeOnOrientationChange: false };
    const rendition = (this.#rendition = this.#book.renderTo(this.leaves, { ...options, allowScriptedContent: false }));
    this.#book.spine.hooks.content.list().pop(); // Each rendition adds one, which fails once it is gone.
    rendition.hooks.content.register((contents) => this.#adopt(contents));
    await rendition.display(anchor.section.index);
    // From right to left, epub.js would scroll for ever within a fixed spread, and never turn it.
    if (this.#isFixed) rendition.manager.settings.rtlScrollType = "default";
    const contents = rendition.getContents().find(({ sectionIndex }) => sectionIndex === anchor.section.index);
    if (!contents || this.#isFixed) return;
    await contents.document.fonts.ready;
    rendition.views().forEach((view) => view.expand());
    const { body } = contents.document;
    const target = anchor.id ? contents.document.getElementById(anchor.id) : targetOf(body, anchor);
    if (!target) return;
    const { manager } = rendition;
    if (manager.settings.axis === "vertical") {
      // In vertical writing, epub.js would step down by a page's width and not by its height.
      const { height } = manager.layout;
      manager.scrollTo(0, Math.floor((target.getClientRects()[0]?.top ?? 0) / height) * height, true);
    } else await rendition.display(target.nodeType ? contents.cfiFromNode(target) : contents.cfiFromRange(target));
  }

  #adopt({ document: chapter, window: { frameElement }, sectionIndex }) {
    frameElement.title = "The book’s text";
    // The frame is parsed as HTML, where a book's rules for [epub|type] would match nothing.
    for (const element of chapter.querySelectorAll("[epub\\:type]")) element.setAttributeNS(EPUB, "ops:type", element.getAttribute("epub:type"));
    this.reader.listenTo(chapter, frameElement);
    chapter.addEventListener("click", (event) => {
      const link = event.target.closest("a[href]");
      if (!link) return;
      event.preventDefault();
      event.stopPropagation();
      this.#follow(link, sectionIndex);
    }, true);
  }

  #follow(link, sectionIndex) {
    const target = pathOf(link.getAttribute("href"), this.#sections[sectionIndex].href);
    if (target.href.startsWith(NOTHING)) this.#jump(target).then(() => this.reader.moved());
    else if (/^(https?|mailto):$/.test(target.protocol)) window.open(target, "_blank", "noopener,noreferrer");
  }

  async #jump(target) {
    const section = this.#sectionAt(target);
    if (section) await this.#move(() => this.#draw({ section, id: decodeURIComponent(target.hash.slice(1)) }));
  }

  #view() {
    const index = this.#rendition.currentLocation().start.index;
    const { document: chapter, window: { frameElement } } = this.#rendition.getContents().find(({ sectionIndex }) => sectionIndex === index);
    const [frame, page] = [frameElement, this.#rendition.manager.container].map((element) => element.getBoundingClientRect());
    const isInside = ({ x, y, width, height }) => width > 0 && frame.x + x < page.right && frame.x + x + width > page.left && frame.y + y < page.bottom && frame.y + y + height > page.top;
    return { section: this.#sections[index], chapter, isShown: (range) => [...range.getClientRects()].some(isInside) };
  }

  #shownPlace() {
    const { section, chapter, isShown } = this.#view();
    return { section, ...firstShown(chapter.body, isShown) };
  }

  #describe() {
    const { start, atEnd } = this.#rendition.currentLocation();
    const { section, chapter, isShown } = this.#view();
    const sum = (sizes) => sizes.reduce((total, size) => total + size, 0);
    const within = (this.#sizes[section.index] * (start.displayed.page - 1)) / start.displayed.total;
    const fraction = atEnd ? 1 : (sum(this.#sizes.slice(0, section.index)) + within) / sum(this.#sizes);
    const anchor = this.#anchor.block === undefined ? this.#shownPlace() : this.#anchor;
    const first = targetOf(chapter.body, anchor);
    const hasBegun = (entry) => {
      if (entry.section !== section) return entry.section?.index < section.index;
      const heading = chapter.getElementById(entry.target.hash.slice(1));
      return !heading || isShown(heading) || Boolean(first && heading.compareDocumentPosition(first.startContainer ?? first) & Node.DOCUMENT_POSITION_FOLLOWING);
    };
    const entry = flat(this.#contents).findLast(hasBegun);
    this.place = { location: writeLocation({ ...anchor, spine: section.idref }, fraction), fraction, position: fraction, entry: entry?.id, chapter: entry?.label };
  }
}
