// Turns what the visitor does into actions, and swaps in the regions of HTML that come back.
const box = one("#request");
const sheet = one("dialog");
const chooser = one("input[type=file]");
const hasKeyboard = matchMedia("(hover: hover)").matches; // on a phone, focus would cover the pictures with keys
const shown = {};

async function show({ regions, error }, quiet) {
  const changed = Object.entries(regions).filter(([name, html]) => html !== shown[name]);
  const fresh = changed.map(([name, html]) => [name, Object.assign(document.createElement("div"), { innerHTML: html })]);
  // The old pictures stay a moment longer rather than give way to empty frames.
  const images = fresh.flatMap(([, holder]) => all(".frame img", holder));
  const decoded = Promise.allSettled(images.map((image) => image.decode()));
  await Promise.race([decoded, new Promise((resolve) => setTimeout(resolve, 400))]);
  images.forEach(fitFrame);

  const focused = document.activeElement;
  const scrolled = one("[data-scroll]");
  const before = { top: scrolled?.scrollTop, hits: scrolled?.children.length, of: scrolled?.dataset.scroll };
  if (menuOwner && !quiet) closeMenu();
  for (const [name, holder] of fresh) one(`[data-region=${name}]`).replaceChildren(...holder.childNodes);
  Object.assign(shown, regions);
  if (regions.sheet && !sheet.open) sheet.showModal();
  if (regions.sheet === "" && sheet.open) sheet.close();
  if (error || !quiet) complain(error);
  if (fresh.length) fitDiagrams();
  if (fresh.some(([name]) => name === "search" || name === "page")) settle(before);
  for (const image of images) if (image.complete && !image.naturalWidth) explainMissing(image);
  const lostFocus = !focused.isConnected || (focused === document.body && fresh.some(([name]) => name === "page"));
  if (lostFocus || (!quiet && !focused.matches("input, select, textarea"))) refocus(focused);
  document.dispatchEvent(new CustomEvent("scenehop:shown", { detail: Object.keys(regions) }));
}

function settle(before) {
  box.placeholder = one("[data-placeholder]")?.dataset.placeholder ?? "";
  const hits = one("[data-scroll]");
  const areSame = hits && hits.dataset.scroll === before.of;
  const gotMore = areSame && hits.children.length > before.hits;
  if (areSame) hits.scrollTop = gotMore ? hits.children[before.hits].offsetTop - 3 : before.top;
  // On a phone, the button that was pressed may lie far below the picture that it brought.
  const picture = one(".current .stage")?.getBoundingClientRect();
  if (picture?.top < 0 && !gotMore) root.scrollIntoView();
  const turns = one(".turns ol");
  if (turns) turns.scrollTop = turns.scrollHeight;
  const spoken = shown.page ? [one("[data-region=page] [data-speak]")] : [one("[data-region=search] [data-speak]"), one(".current img")];
  one("#spoken").textContent = spoken.map((each) => each?.alt ?? each?.textContent ?? "").join(" ").trim();
}

// Someone who pages through hits keeps their place. After anything else, the next thing to do is to type.
function refocus(old) {
  const twin = old.dataset.key && one(`[data-key="${CSS.escape(old.dataset.key)}"]`);
  if (twin && (sheet.open || old.dataset.key === "more")) twin.focus({ preventScroll: true });
  else if (hasKeyboard && !sheet.open && !shown.page) box.focus({ preventScroll: true });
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

async function upload(file) {
  if (!file || !one("[data-upload]")) return;
  if (file.size > settings.maxUpload) return complain(`That file is too large. The limit is ${settings.maxUpload / 2 ** 20} MB.`);
  root.classList.add("uploading");
  await send({ do: "upload" }, { file });
  root.classList.remove("uploading");
}

// The box is emptied at once, so that the next request can be typed; a request that fails comes back into it.
async function ask(action) {
  if (box.value.startsWith(action.request)) box.value = box.value.slice(action.request.length).trimStart();
  if (!hasKeyboard) box.blur();
  const worked = await send(action, { retry: () => ask(action) });
  if (!worked) box.value = [action.request, box.value].filter(Boolean).join(" ");
}

root.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method === "dialog") return;
  event.preventDefault();
  if (form.matches(".ask")) return ask({ do: "ask", request: box.value.slice(0, 100_000) });
  const fields = Object.fromEntries(new FormData(form, event.submitter));
  for (const each of all("[data-json]", form)) fields[each.name] = JSON.parse(each.value);
  if (!waiting) send({ ...fields, ...JSON.parse(form.dataset.do) });
});
root.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (target === sheet) sheet.close();
  else if (button?.matches("#retry")) unanswered?.retry();
  else if (button?.matches("[data-upload]")) chooser.click();
  // While an answer is on its way, a click would be about a screen that the server has already left.
  else if (button?.dataset.do && !waiting) send(JSON.parse(button.dataset.do));
});
root.addEventListener("error", ({ target }) => target.matches(".frame img") && explainMissing(target), true);
box.addEventListener("input", () => complain(""));
box.addEventListener("keydown", (event) => {
  if (event.key !== "ArrowUp" || box.value) return;
  event.preventDefault();
  box.value = one(".turns [aria-current]")?.textContent ?? "";
});
chooser.addEventListener("change", () => {
  upload(chooser.files[0]);
  chooser.value = "";
});
document.addEventListener("paste", (event) => upload(event.clipboardData.files[0]));
document.addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
document.addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  upload(event.dataTransfer.files[0]);
});
document.fonts.ready.then(fitDiagrams);

one("h1").append(settings.title);
window.scenehop = { send };
send({ do: "show" });
