// A place in an EPUB, in the Ister player's form: ister:v1;spine=ID;block=N;pct=0.5
//
// Blocks are a chapter's top-level paragraphs, headings and pictures. We add `char`, the offset in
// the block's text, which the player passes over.

const PREFIX = "ister:v1;";
const WRAPPERS = "div, section, article, main, aside, header, footer";
const BLOCKS = `${WRAPPERS}, p, h1, h2, h3, h4, h5, h6, blockquote, ul, ol, dl, table, figure, img, image, svg, pre, hr`;
const SKIPPED = "script, style, link, audio, video";

const isText = (node) => node.nodeType === Node.TEXT_NODE;
const isElement = (node) => node.nodeType === Node.ELEMENT_NODE;
const partsOf = (element) => [...element.childNodes].filter((node) => (isText(node) ? node.data.trim() : isElement(node) && !node.matches(SKIPPED)));

function blocksOf(element) {
  const isWrapper = (node) => isElement(node) && node.matches(WRAPPERS) && partsOf(node).every((part) => isElement(part) && part.matches(BLOCKS));
  return partsOf(element).flatMap((node) => (isWrapper(node) ? blocksOf(node) : [node]));
}

function rangeOf(node, start, end) {
  const range = node.ownerDocument.createRange();
  if (start === undefined) range.selectNode(node);
  else range.setStart(node, start), range.setEnd(node, end);
  return range;
}

// Yields each text node of a block, with its offset in the block's text.
function* textsOf(block) {
  const texts = block.ownerDocument.createNodeIterator(block, NodeFilter.SHOW_TEXT);
  for (let text, offset = 0; (text = texts.nextNode()); offset += text.length) yield [text, offset];
}

// Returns the block and the offset of the first letter whose range `isShown`.
export function firstShown(body, isShown) {
  const blocks = blocksOf(body);
  const block = blocks.findIndex((node) => isShown(rangeOf(node)));
  if (block < 0) return null;
  for (const [text, offset] of textsOf(blocks[block])) {
    if (!text.data.trim() || !isShown(rangeOf(text))) continue;
    let [low, high] = [0, text.length - 1];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (isShown(rangeOf(text, 0, middle + 1))) high = middle;
      else low = middle + 1;
    }
    return { block, char: offset + low };
  }
  return { block, char: 0 };
}

// Returns the range of the letter, or else the element, that a place names. A place from elsewhere
// in the book has no block, but only a `share` of the chapter.
export function targetOf(body, { block, char = 0, share = 0 }) {
  const blocks = blocksOf(body);
  if (block === undefined) {
    char = share * blocks.reduce((sum, node) => sum + node.textContent.length, 0);
    for (block = 0; block < blocks.length - 1 && char > blocks[block].textContent.length; block++) char -= blocks[block].textContent.length;
  }
  const node = blocks[Math.min(block, blocks.length - 1)];
  let last = node;
  for (const [text, offset] of node ? textsOf(node) : []) {
    const letters = text.data.trimEnd().length;
    if (!letters) continue;
    const start = Math.min(Math.max(Math.floor(char) - offset, text.data.search(/\S/)), letters - 1);
    last = rangeOf(text, start, start + 1);
    if (char < offset + letters) break;
  }
  return last;
}

export function writeLocation({ spine, block = 0, char = 0 }, fraction) {
  return `${PREFIX}spine=${encodeURIComponent(spine)};block=${block};char=${char};pct=${fraction.toFixed(6)}`;
}

export function parseLocation(location) {
  if (!location?.startsWith(PREFIX)) return null;
  const fields = new URLSearchParams(location.slice(PREFIX.length).replaceAll(";", "&"));
  const [block, char] = ["block", "char"].map((name) => Math.max(parseInt(fields.get(name)) || 0, 0));
  return { spine: fields.get("spine"), block, char };
}
