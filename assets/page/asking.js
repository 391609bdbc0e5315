// The request box: asking, rewording the last request, and starting from a photo.
const box = one("#request");
const rewording = one("#rewording");
const chooser = one("input[type=file]");
const hasKeyboard = matchMedia("(hover: hover)").matches; // on a phone, focus would cover the pictures with keys

// The box is emptied at once, so that the next request can be typed. A request that fails comes back into it.
async function ask(action) {
  if (box.value.startsWith(action.request)) box.value = box.value.slice(action.request.length).trimStart();
  rewording.hidden = true;
  if (!hasKeyboard) box.blur();
  if (await send(action, { retry: () => ask(action) })) return;
  box.value = [action.request, box.value].filter(Boolean).join(" ");
  rewording.hidden = action.do !== "reword";
}

// Where requests cannot be replaced, as in a study, the last one is only recalled.
function reword() {
  const offer = one("[data-reword]");
  box.value = offer?.dataset.reword ?? one(".turns [aria-current]")?.textContent ?? "";
  rewording.hidden = !offer;
  box.focus();
}

function stopRewording() {
  if (!rewording.hidden) box.value = "";
  rewording.hidden = true;
}

async function upload(file) {
  if (!file || !one("[data-upload]")) return;
  if (file.size > settings.maxUpload) return complain(`That file is too large. The limit is ${settings.maxUpload / 2 ** 20} MB.`);
  root.classList.add("uploading");
  await send({ do: "upload" }, { file });
  root.classList.remove("uploading");
}

one(".ask").addEventListener("submit", (event) => {
  event.preventDefault();
  ask({ do: rewording.hidden ? "ask" : "reword", request: box.value.slice(0, 100_000) });
});
root.addEventListener("click", ({ target }) => {
  if (target.closest("[data-upload]")) chooser.click();
  else if (target.closest("[data-reword]")) reword();
  else if (target === rewording) (stopRewording(), box.focus());
});
box.addEventListener("input", () => complain(""));
box.addEventListener("keydown", (event) => {
  if (event.key === "Escape") stopRewording();
  if (event.key !== "ArrowUp" || box.value) return;
  event.preventDefault();
  reword();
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
