// What happens without the server: lighting boxes, stepping through a program, the menu of a node, fitting diagrams.
// Gradio runs all the scripts of the page as one function of `element` and `server`.
const root = element.querySelector("#scenehop");
const one = (selector, within = root) => within.querySelector(selector);
const all = (selector, within = root) => [...within.querySelectorAll(selector)];
const isNarrow = () => matchMedia("(max-width: 960px)").matches; // as in the styles
const menu = one(".menu");
let menuOwner = null;

function light(source) {
  source ??= menuOwner ?? one("[data-step][aria-pressed=true]");
  for (const each of all(".lit")) each.classList.remove("lit");
  const holder = source?.closest("dialog");
  const side = source?.closest("[data-side]")?.dataset.side ?? "before";
  for (const id of source ? source.dataset.light.split(" ").filter(Boolean) : []) {
    const parts = `:is(.box[data-object="${id}"], .node[data-light="${id}"])`;
    for (const each of holder ? all(parts, holder) : all(`[data-side=${side}] ${parts}`)) each.classList.add("lit");
  }
}

function step(button) {
  for (const each of all("[data-step]")) each.setAttribute("aria-pressed", each === button);
  button.focus();
  light(button);
}

function openMenu(node) {
  const around = node.getBoundingClientRect();
  (node.closest("dialog") ?? root).append(menu); // what lies outside an open dialog cannot be clicked
  menuOwner = node;
  menu.hidden = false;
  menu.setAttribute("aria-label", node.getAttribute("aria-label"));
  for (const button of menu.children) {
    button.dataset.do = JSON.stringify({ do: button.dataset.menu, object: Number(node.dataset.light) });
  }
  const left = around.left + around.width / 2 - menu.offsetWidth / 2;
  menu.style.left = `${Math.max(8, Math.min(left, innerWidth - menu.offsetWidth - 8))}px`;
  menu.style.top = `${Math.max(8, around.top - menu.offsetHeight - 6)}px`;
  menu.firstElementChild.focus({ preventScroll: true });
}

function closeMenu() {
  if (menu.contains(document.activeElement)) menuOwner.focus({ preventScroll: true });
  menu.hidden = true;
  menuOwner = null;
  light();
}

// A diagram is measured in em, so the largest font at which it fits scales the whole of it. If the least is too large,
// pieces that nobody asked about are left to Whole graph, and what remains shrinks a little more, or scrolls.
function fitDiagrams() {
  const overflows = (each) => each.scrollWidth > each.clientWidth || each.scrollHeight > each.clientHeight;
  for (const each of all(".graph .piece[hidden]")) each.hidden = false;
  for (const each of all(".whole[data-complete]")) each.hidden = true;
  const sizes = isNarrow() ? [15, 14, 13] : [16, 15, 14, 13, 12];
  let unfitted = all(".graph .diagram");
  for (const each of unfitted) each.style.fontSize = `${sizes[0]}px`;
  const limits = new Map(unfitted.map((each) => [each, Math.max(fontLimit(each), sizes.at(-1))]));
  for (const size of sizes) {
    // The objects that have no relation stand in rows apart from the others, or else in columns beside them.
    for (const abreast of [false, true]) {
      const tried = unfitted.filter((each) => size <= limits.get(each)); // each try costs a layout
      for (const each of tried) {
        each.style.fontSize = `${size}px`;
        each.classList.toggle("abreast", abreast);
      }
      unfitted = unfitted.filter((each) => !tried.includes(each) || overflows(each));
    }
  }
  for (const diagram of unfitted) {
    const spare = all(".piece", diagram).slice(1).filter((each) => !each.matches(".marked"));
    while (spare.length && overflows(diagram)) spare.pop().hidden = true;
    for (const size of isNarrow() ? [] : [11, 10]) if (overflows(diagram)) diagram.style.fontSize = `${size}px`;
    one(".whole", diagram.parentElement).hidden = false;
  }
}

// The font size above which a piece of a diagram would be too large even by itself.
function fontLimit(diagram) {
  const limit = ({ style }) => Math.min(diagram.clientWidth / parseFloat(style.width), diagram.clientHeight / parseFloat(style.height));
  return Math.min(...all(".piece", diagram).map(limit));
}

function fitFrame(image) {
  if (!image.naturalWidth) return;
  image.closest(".stage").style.setProperty("--ratio", image.naturalWidth / image.naturalHeight);
}

// A button with nothing of its own to copy copies the page's address.
async function copy(button) {
  const text = button.dataset.copy || location.href;
  try {
    await navigator.clipboard.writeText(text);
    button.classList.add("copied");
    setTimeout(() => button.classList.remove("copied"), 1500);
  } catch {
    prompt("Copy this:", text); // browsers keep the clipboard from a page that is not on HTTPS
  }
}

for (const type of ["pointerover", "focusin"]) {
  root.addEventListener(type, (event) => light(event.target.closest("[data-light]")));
}
root.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  const wasOpenOn = menuOwner;
  if (menuOwner) closeMenu();
  if (button?.matches(".node") && button !== wasOpenOn) openMenu(button);
  else if (button?.matches("[data-step]")) step(button);
  else if (button?.matches("[data-copy]")) copy(button);
});
root.addEventListener("keydown", (event) => {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (event.key === "Escape" && menuOwner) {
    event.preventDefault();
    closeMenu();
  } else if (by && event.target.matches("[data-step]")) {
    const steps = all("[data-step]");
    step(steps.at((steps.indexOf(event.target) + by) % steps.length));
  }
});
menu.addEventListener("focusout", (event) => {
  if (event.relatedTarget && !menu.contains(event.relatedTarget) && event.relatedTarget !== menuOwner) closeMenu();
});
root.addEventListener("load", ({ target }) => target.matches(".frame img") && fitFrame(target), true);
addEventListener("scroll", () => menuOwner && closeMenu(), true);
addEventListener("resize", fitDiagrams);
