// Fills a field of the Adjust page with the video's position.

export function start(form) {
  form.addEventListener("click", ({ target }) => {
    const { fills, fromMs } = target.closest("[data-fills]")?.dataset ?? {};
    if (!fills) return;
    const seconds = document.querySelector("#main video").currentTime - fromMs / 1000;
    const tenths = Math.max(Math.floor(seconds * 10), 0);
    document.getElementById(fills).value = `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
  });
}
