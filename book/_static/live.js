// Wakes the buttons "Change this figure". All the rest is loaded when one is pressed, or when the
// address asks for it. This is no module, since a page opened from disk cannot load those.
"use strict";

(() => {
  const { src, dataset } = document.currentScript;
  const entry = new URL(`../live/${dataset.folder}/live-address.js`, src);
  const buttons = new Map([...document.querySelectorAll(".live-open button")].map((each) => [each.value, each]));
  const notice = Object.assign(document.createElement("p"), { className: "live-notice", role: "alert" });
  let views;

  // Speaks under a figure's button, or else at the top of the page.
  function say(name, ...words) {
    const place = buttons.get(name)?.parentElement ?? document.querySelector("article h1");
    for (let fold = place; (fold = fold.parentElement.closest("details"));) fold.open = true;
    const isNew = notice.previousSibling !== place;
    place.after(notice);
    notice.replaceChildren(...words);
    if (isNew) notice.scrollIntoView({ block: "center" });
  }

  // A browser remembers a module that failed, and a new release has other files: so this reloads.
  function retry(name) {
    const again = Object.assign(document.createElement("button"), { type: "button", textContent: "Try again" });
    again.addEventListener("click", () => {
      const address = new URL(location);
      address.searchParams.set("live", name);
      history.replaceState(null, "", address);
      location.reload();
    });
    return again;
  }

  async function withViews(name, use) {
    if (location.protocol === "file:") {
      return say(name, "A browser runs no Python from a page on disk. Start “make serve”, and open the address that it prints.");
    }
    try {
      views ??= import(entry);
      await use(await views);
      notice.remove();
    } catch (error) {
      views = undefined;
      const { status } = await fetch(entry, { cache: "reload" }).catch(() => ({}));
      const cause = status === 404 ? "the book has been updated since this page was loaded." : error.message;
      document.getElementById(`fig-${name}`)?.setAttribute("data-live", "error");
      say(name, `This is still the published page, since its live view could not be loaded: ${cause} `, retry(name));
    }
  }

  async function followAddress() {
    const name = new URLSearchParams(location.search).get("live");
    const isKnown = name === "all" || buttons.has(name);
    // With an anchor, book.js comes back to the figure once the maths above it is set.
    if (buttons.has(name) && !location.hash) history.replaceState(null, "", `#fig-${name}`);
    if (isKnown || views) await withViews(name, (loaded) => loaded.follow(isKnown ? name : undefined));
    if (name !== null && !isKnown) say(name, `The address asks for a figure “${name.slice(0, 60)}”, which is not on this page.`);
  }

  for (const [name, button] of buttons) {
    button.hidden = false;
    button.addEventListener("click", () => withViews(name, (loaded) => loaded.open(name)));
  }
  addEventListener("popstate", followAddress);
  addEventListener("explored", followAddress);
  addEventListener("DOMContentLoaded", followAddress); // by when the explorer has folded its figure
})();
