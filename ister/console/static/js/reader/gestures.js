// Swipes and pinches.

const SWIPE_PX = 45;
const spanOf = ([a, b]) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);

// Calls `swipe` with the side that the new page comes from, and `pinch` with a factor and a point.
export function watchTouches(element, { swipe, pinch }) {
  const on = (name, listener) => element.addEventListener(name, listener, { passive: true });
  let start, span;
  on("touchstart", ({ touches }) => {
    start = touches.length === 1 && { x: touches[0].clientX, y: touches[0].clientY, scrolled: element.scrollLeft };
    span = touches.length === 2 && spanOf(touches);
  });
  on("touchmove", ({ touches }) => {
    if (!span || touches.length !== 2) return;
    const [a, b] = touches;
    pinch(spanOf(touches) / span, { x: (a.clientX + b.clientX) / 2, y: (a.clientY + b.clientY) / 2 });
    span = spanOf(touches);
  });
  // Where nothing scrolls sideways, Chromium takes a swipe for Back, whatever the styles say.
  element.addEventListener("touchmove", (event) => {
    const [{ clientX, clientY }] = event.touches;
    const isSideways = start && Math.abs(clientX - start.x) > Math.abs(clientY - start.y);
    if (isSideways && event.cancelable && element.scrollWidth <= element.clientWidth && visualViewport.scale <= 1.05) event.preventDefault();
  }, { passive: false });
  on("touchend", ({ changedTouches: [touch] }) => {
    // A finger that moved an enlarged page turns nothing.
    if (!start || Math.abs(element.scrollLeft - start.scrolled) > 2 || visualViewport.scale > 1.05) return;
    const [across, down] = [touch.clientX - start.x, touch.clientY - start.y];
    if (Math.abs(across) > Math.max(SWIPE_PX, 1.5 * Math.abs(down))) swipe(across < 0 ? "right" : "left");
  });
}
