// Turns clicks and forms into actions, and swaps in the regions of HTML that come back.
const IN_PLACE = ["more", "pick", "reject", "collect", "uncollect", "view", "status"]; // these leave the grid where it is
const PICTURE_PATIENCE = 120; // milliseconds for which the old pictures stay, rather than give way to empty frames
const sheet = one("dialog");
const shown = {};

async function show({ regions, error }, action, quiet) {
  const changed = Object.entries(regions).filter(([name, html]) => html !== shown[name]);
  const fresh = changed.map(([name, html]) => [name, Object.assign(document.createElement("div"), { innerHTML: html })]);
  const images = fresh.flatMap(([, holder]) => all(".frame img", holder));
  const firstRow = fresh.flatMap(([, holder]) => all(".thumb img:not([loading])", holder));
  const decoded = Promise.allSettled([...images, ...firstRow].map((image) => image.decode()));
  await Promise.race([decoded, new Promise((resolve) => setTimeout(resolve, PICTURE_PATIENCE))]);
  images.forEach(fitFrame);

  const focused = document.activeElement;
  const scrolled = one("[data-scroll]")?.scrollTop ?? 0;
  const isInPlace = IN_PLACE.includes(action.do);
  const has = (...names) => fresh.some(([name]) => names.includes(name));
  if (menuOwner && (!quiet || has("search"))) closeMenu();
  for (const [name, holder] of fresh) swap(one(`[data-region=${name}]`), holder);
  Object.assign(shown, regions);
  if (regions.sheet && !sheet.open) sheet.showModal();
  if (regions.sheet === "" && sheet.open) sheet.close();
  if (error || !quiet) complain(error);
  if (has("search", "banner")) fitDiagrams();
  if (has("hits") && isInPlace) one("[data-scroll]")?.scrollTo(0, scrolled);
  if (has("search", "page")) settle(quiet, isInPlace && action.do !== "pick");
  if (has("suggestions")) one("#spoken").append(` ${one("#question")?.textContent ?? ""}`);
  if (has("hits", "sheet")) watchPictures();
  for (const image of images) if (image.complete && !image.naturalWidth) explainMissing(image);
  const lostFocus = !focused.isConnected || (focused === document.body && has("page"));
  if (lostFocus || (!quiet && !focused.matches("input, select, textarea"))) refocus(focused, quiet);
  if (!quiet || has("search", "page")) document.dispatchEvent(new CustomEvent("scenehop:shown", { detail: Object.keys(regions) }));
}

// A thumbnail that stays keeps its element, or the whole grid would blink.
function swap(region, holder) {
  const loaded = new Map(all(".thumb img", region).filter((each) => each.naturalWidth).map((each) => [each.src, each]));
  for (const image of all(".thumb img", holder)) {
    if (loaded.has(image.src)) image.replaceWith(Object.assign(loaded.get(image.src), { alt: image.alt }));
    loaded.delete(image.src);
  }
  region.replaceChildren(...holder.childNodes);
}

function settle(quiet, staysPut) {
  box.placeholder = one("[data-placeholder]")?.dataset.placeholder ?? "";
  one(".turns ol")?.scrollTo(1e6, 0);
  if (!one("[data-reword]")) rewording.hidden = true;
  // On a phone, the button that was pressed may lie far below the picture that it brought.
  if (!staysPut && one(".current .stage")?.getBoundingClientRect().top < 0) root.scrollIntoView();
  if (quiet && !shown.page && one("#spoken").textContent) return;
  const spoken = shown.page ? ["[data-region=page] [data-speak]"] : ["[data-region=search] [data-speak]", ".current img"];
  one("#spoken").textContent = spoken.map((each) => one(each)?.alt ?? one(each)?.textContent ?? "").join(" ").trim();
}

// A button that is pressed several times in a row has a key, and keeps the focus. After others, the next thing is to type.
function refocus(old, quiet) {
  const within = sheet.open ? sheet : root;
  const key = old.dataset.key ? "key" : quiet && old.dataset.do && "do";
  const twin = key && one(`[data-${key}="${CSS.escape(old.dataset[key])}"]`, within);
  if (twin) twin.focus({ preventScroll: true });
  else if (sheet.open) sheet.contains(document.activeElement) || one("[autofocus], button", sheet).focus();
  else if (hasKeyboard && !shown.page) box.focus({ preventScroll: true });
}

function complain(message, canRetry = false) {
  if (canRetry) sheet.close();
  one("#error").textContent = sheet.open ? "" : message;
  one(".sheet-error").textContent = sheet.open ? message : "";
  one("#retry").hidden = !canRetry;
  if (message && !sheet.open) one(".under").scrollIntoView({ block: "nearest" });
}

async function explainMissing(image) {
  const note = Object.assign(document.createElement("p"), { className: "missing" });
  image.parentElement.replaceWith(note);
  const response = await fetch(image.src).catch(() => null);
  note.textContent = response?.status === 404 ? await response.text() : "This picture could not be loaded.";
}

root.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.dataset.do) return;
  event.preventDefault();
  const fields = Object.fromEntries(new FormData(form, event.submitter));
  for (const each of all("[data-json]", form)) fields[each.name] = JSON.parse(each.value);
  if (!waiting) send({ ...fields, ...JSON.parse(form.dataset.do) });
});
root.addEventListener("click", ({ target }) => {
  const button = opener(target) || target.closest("button");
  if (target === sheet) sheet.close();
  else if (button?.matches("#retry")) unanswered?.retry();
  // While an answer is on its way, a click would be about a screen that the server has already left.
  else if (button?.dataset.do && !waiting && !button.closest("[aria-busy=true]")) send(JSON.parse(button.dataset.do));
});
root.addEventListener("error", ({ target }) => target.matches(".frame img") && explainMissing(target), true);
sheet.addEventListener("close", () => {
  if (sheet.open) return;
  one("[data-region=sheet]").replaceChildren();
  shown.sheet = "";
  if (document.activeElement === document.body || sheet.contains(document.activeElement)) refocus(document.body);
});
document.fonts.ready.then(fitDiagrams);

one("h1").append(settings.title);
window.scenehop = { send };
send({ do: "show" });
