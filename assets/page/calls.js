// Sends actions to the server one at a time, each exactly once, and says so when no reply comes.
const UPLOAD_PATIENCE = 300_000; // milliseconds; the first photo waits for the models to be fetched
const NO_REPLY = "No answer has come. Please check your connection, and try again.";
let queue = Promise.resolve();
let waiting = 0;
let timer;
let stamp = "";
let unanswered = null; // the visitor's last call, if no reply came

// A browser may deny storage to an embedded page. The search then lasts until the next reload.
function stored(value) {
  try {
    if (value) window[settings.storage].setItem(settings.key, value);
    return window[settings.storage].getItem(settings.key) ?? "";
  } catch {
    return value ?? "";
  }
}
let token = stored();

// The search lies after the # of the address, which a browser tells neither proxies nor other sites.
const linked = () => new URLSearchParams(location.hash.slice(1)).get("search") ?? "";
let link = linked();
addEventListener("hashchange", () => linked() && send({ do: "show", link: linked() }));

// Resolves to whether the action worked. A quiet one is the page's own, and leaves focus and messages alone.
function send(action, { file, quiet, retry = () => send(action, { file }) } = {}) {
  if (!quiet) root.setAttribute("aria-busy", ++waiting > 0);
  queue = queue.then(async () => {
    // The server may have done what it could not report. It knows a repeated call by its id, and only replies again.
    const attempt = { text: JSON.stringify(action), file, retry };
    const isRepeated = unanswered?.text === attempt.text && unanswered.file === file;
    attempt.id = quiet ? "" : isRepeated ? unanswered.id : crypto.getRandomValues(new Uint32Array(4)).join("-");
    if (!quiet) unanswered = null;
    const replied = call(action, file, attempt.id);
    try {
      const late = new Promise((_, reject) => setTimeout(reject, file ? UPLOAD_PATIENCE : settings.patience, "no reply in time"));
      return await accept(await Promise.race([replied, late]), action, quiet);
    } catch (error) {
      console.warn(error);
      // A server that was restarted asks for its password again.
      fetch("config").then(({ status }) => status === 401 && location.reload(), () => {});
      if (quiet) setTimeout(() => send(action, { quiet }), 3000);
      else {
        unanswered = attempt;
        complain(NO_REPLY, true);
        if (error === "no reply in time") replied.then(() => unanswered === attempt && !waiting && retry(), () => {});
      }
      return false;
    } finally {
      if (!quiet) root.setAttribute("aria-busy", --waiting > 0);
    }
  });
  return queue;
}

async function call(action, file, id) {
  const query = Object.fromEntries(new URLSearchParams(location.search));
  const message = { token, stamp, id, action, query, link: action.link ?? link };
  const reply = await server.act(file ? { binary: true, data: { call: JSON.stringify(message), file } } : message);
  if (!reply?.regions) throw new Error("no reply");
  return reply;
}

async function accept(reply, action, quiet) {
  if (reply.token) token = stored(reply.token);
  stamp = reply.stamp || stamp;
  link = reply.link ?? link;
  if (reply.link !== null) history.replaceState(null, "", location.href.split("#")[0] + (link && `#search=${link}`));
  // Until the rest of the reply has come, the suggestions are still those of the screen before.
  if (reply.next || "suggestions" in reply.regions) one("[data-region=suggestions]").ariaBusy = Boolean(reply.next);
  await show(reply, action, quiet);
  if (reply.next) painted().then(() => send(reply.next, { quiet: true }));
  if (reply.again) later(...reply.again);
  return !reply.error;
}

// Resolves once the screen is drawn, which the server's next work would hold up on a small machine. A hidden tab draws nothing.
const painted = () => new Promise((resolve) => (requestAnimationFrame(() => setTimeout(resolve)), setTimeout(resolve, 200)));

function later(seconds, action) {
  clearTimeout(timer);
  timer = setTimeout(() => send(action, { quiet: true }), 1000 * seconds);
}

// The second half of a double click would land on whatever the first brought under the pointer, so it is swallowed.
// Some phones count every tap as a first one, so taps are also told by time and place.
let lastClick = null;
root.addEventListener("click", (event) => {
  const isNear = lastClick && Math.hypot(event.clientX - lastClick.clientX, event.clientY - lastClick.clientY) < 24;
  const isSecondTap = event.pointerType === "touch" && isNear && event.timeStamp - lastClick.timeStamp < 350;
  if (lastClick && (event.detail > 1 || isSecondTap)) {
    event.preventDefault();
    event.stopImmediatePropagation();
  } else if (event.detail) lastClick = event.target.closest("button:not([data-repeat])") && event;
}, true);
root.addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault());
