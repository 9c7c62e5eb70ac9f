// Keeps a page up to date while work is under way. Only the blocks that changed are replaced.

const BUSY_MS = 1500;
const IDLE_MS = 10_000;
const FIXED = ".callout[role=status], #offline";

const blocksOf = (main) => [...main.children].filter((block) => !block.matches(FIXED));
// The token differs with every reply.
const htmlOf = (block) => block.outerHTML.replaceAll(/name="csrfmiddlewaretoken" value="\w+"/g, "");

function isEdited(field) {
  if (field.options) return field.selectedIndex !== Math.max([...field.options].findIndex((one) => one.defaultSelected), 0);
  return field.matches("[type=checkbox], [type=radio]") ? field.checked !== field.defaultChecked : field.value !== field.defaultValue;
}

function isInUse(block) {
  const selection = getSelection();
  return (!selection.isCollapsed && selection.containsNode(block, true))
    || block.matches("[open], :has([open], :is(input, textarea, select):focus), :active")
    || [...block.querySelectorAll("input, textarea, select")].some(isEdited);
}

// `served` has the HTML that the server sent for each block. Returns false to be asked again.
function patch(main, fresh, served) {
  const unused = blocksOf(main);
  const blocks = blocksOf(fresh).map((block) => {
    const html = htmlOf(block);
    const same = unused.findIndex((old) => served.get(old) === html);
    if (same >= 0) return unused.splice(same, 1)[0];
    const added = document.importNode(block, true);
    served.set(added, html);
    return added;
  });
  if (unused.some(isInUse)) return false;
  const focused = document.activeElement.id;
  for (const block of unused) block.remove();
  blocks.reduceRight((next, block) => {
    if (block.isConnected) return block;
    main.insertBefore(block, next);
    htmx.process(block);
    htmx.trigger(block, "htmx:load");
    return block;
  }, document.getElementById("offline"));
  document.getElementById(focused)?.focus({ preventScroll: true });
  return true;
}

export async function start(marker, signal) {
  const main = marker.closest("main");
  const served = new WeakMap(blocksOf(main).map((block) => [block, htmlOf(block)]));
  let seen, fresh, address;
  let pause = BUSY_MS;
  while (await new Promise((wake) => setTimeout(() => wake(!signal.aborted), pause))) {
    if (seen && document.hidden) continue;
    try {
      const { state, isBusy } = await (await fetch(marker.dataset.pulse, { signal })).json();
      if (seen ? state !== seen : isBusy) {
        address = location.href;
        const reply = await fetch(address, { signal, headers: { Accept: "text/html", "HX-Request": "true" } });
        const page = new DOMParser().parseFromString(await reply.text(), "text/html");
        fresh = reply.ok && !reply.redirected && page.getElementById("main");
      }
      if (fresh && (address !== location.href || patch(main, fresh, served))) fresh = null;
      seen = state;
      pause = isBusy || fresh ? BUSY_MS : IDLE_MS;
    } catch {
      pause = IDLE_MS; // The server is away, or the session has ended.
    }
  }
}
