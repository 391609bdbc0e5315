// Moving through pictures: the grid that loads on, its arrow keys, and the keys and swipes of the full-size view.
const SWIPE = 50; // pixels
const gridEnd = new IntersectionObserver((entries) => {
  if (!entries.some((each) => each.isIntersecting && each.target.isConnected)) return;
  gridEnd.disconnect();
  send({ do: "more" }, { quiet: true });
});

function watchPictures() {
  gridEnd.disconnect();
  for (const end of all(".more")) gridEnd.observe(end);
  for (const each of all("[data-preload]")) new Image().src = each.dataset.preload;
}

// What a click on a picture does, if not its own action. On a phone the picture on screen lies far above the grid, so a
// hit opens where it is.
function opener(target) {
  const holder = target.closest(".current .frame") ? one(".current") : isNarrow() && target.closest(".thumb")?.closest(".tile");
  return holder && one(".view", holder);
}

function leaf(name) {
  const button = one(`.viewer .${name}`);
  if (button && !waiting) send(JSON.parse(button.dataset.do));
}

function moveInGrid(thumb, key) {
  const grid = thumb.closest(".grid");
  const columns = getComputedStyle(grid).gridTemplateColumns.split(" ").length;
  const thumbs = all(".thumb", grid);
  const by = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[key];
  thumbs[thumbs.indexOf(thumb) + by]?.focus();
}

document.addEventListener("keydown", (event) => {
  if (!event.key?.startsWith("Arrow") || event.altKey || event.metaKey) return;
  if (one("dialog[open] .viewer")) leaf({ ArrowLeft: "previous", ArrowRight: "next" }[event.key]);
  else if (event.target.matches(".grid .thumb")) moveInGrid(event.target, event.key);
  else return;
  event.preventDefault();
});

let touched;
root.addEventListener("touchstart", ({ target, touches }) => {
  touched = touches.length === 1 && visualViewport.scale === 1 && target.closest(".viewer .shown") ? touches[0] : null;
}, { passive: true });
root.addEventListener("touchend", ({ changedTouches: [end] }) => {
  const by = touched ? end.clientX - touched.clientX : 0;
  if (Math.abs(by) > SWIPE) leaf(by < 0 ? "next" : "previous");
});
