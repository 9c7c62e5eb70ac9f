// What every page needs: placeholders, polling, confirmations and shortcuts.

import { drawBlurHash } from "./blurhash.js";
import { startPage } from "./shell.js";
import "./signins.js";

function drawPlaceholders(root) {
  for (const canvas of root.querySelectorAll("canvas[data-blurhash]")) {
    drawBlurHash(canvas, canvas.dataset.blurhash);
  }
}

const on = (name, listener) => document.addEventListener(name, listener, true);

drawPlaceholders(document);
on("htmx:load", ({ target }) => target !== document.body && drawPlaceholders(target));
// A picture that cannot be read leaves its placeholder, not the browser's broken one.
on("error", ({ target }) => target.matches?.("main .art img, .backdrop") && target.remove());

// A poll tells the server what it has, and gets nothing back if that is still true.
on("htmx:configRequest", (event) => {
  const { elt, headers } = event.detail;
  if (!elt.dataset.seen) return;
  if (document.hidden) event.preventDefault();
  headers["X-Seen"] = elt.dataset.seen;
});
on("htmx:afterRequest", ({ detail: { elt, xhr } }) => {
  const digest = xhr.status && xhr.getResponseHeader("X-Seen");
  if (digest) elt.dataset.seen = digest;
  if (xhr.status) document.getElementById("offline").hidden = xhr.status < 400;
});
on("htmx:sendError", () => (document.getElementById("offline").hidden = false));

on("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  if (question && !confirm(question)) return event.preventDefault();
  // Polled parts carry no token, as it differs with every reply.
  if (event.target.method === "post" && !event.target.elements.csrfmiddlewaretoken) {
    event.target.append(document.querySelector("[name=csrfmiddlewaretoken]").cloneNode());
  }
});
on("change", ({ target }) => target.matches("[data-submits]") && target.form.requestSubmit());
on("focusin", ({ target }) => target.matches("input[readonly]") && target.select());

on("keydown", (event) => {
  const typing = event.target.matches("input, textarea, select");
  if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
  const target = document.querySelector(`[data-key="${CSS.escape(event.key)}"]`);
  if (!target) return;
  event.preventDefault();
  if (target.matches("input")) target.focus();
  else target.click();
});

function closeMenus(except) {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (menu === except) continue;
    if (menu.contains(document.activeElement)) menu.firstElementChild.focus();
    menu.open = false;
  }
}
addEventListener("click", ({ target }) => closeMenus(!target.closest("a, button") && target.closest(".menu")));
on("keydown", ({ key }) => key === "Escape" && closeMenus());

// A popover's backdrop lets a tap through, which would open what lies below the phone's menu.
let closesSidebar;
on("pointerdown", ({ target }) => (closesSidebar = document.querySelector("#sidebar:popover-open")?.contains(target) === false));
on("click", (event) => {
  if (closesSidebar && event.detail) event.preventDefault(), event.stopImmediatePropagation();
  closesSidebar = false;
});

startPage();
