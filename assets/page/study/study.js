// Shows the server's clock, and keeps a half-filled questionnaire through a reload. It decides nothing.
(() => {
  const deadlines = new WeakMap();
  let lastPage;
  let wasCutOff = false;

  const noteCutOff = () => (wasCutOff ||= document.querySelector("#retry")?.hidden === false);
  new MutationObserver(noteCutOff).observe(document, { subtree: true, attributeFilter: ["hidden"] });

  function tick() {
    for (const clock of document.querySelectorAll("[data-left]")) {
      if (!deadlines.has(clock)) deadlines.set(clock, performance.now() + 1000 * clock.dataset.left);
      const left = Math.max(0, Math.ceil((deadlines.get(clock) - performance.now()) / 1000));
      clock.textContent = `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")}`;
      clock.classList.toggle("low", left <= 15);
      clock.classList.toggle("over", !left);
    }
  }

  // A browser may deny storage to an embedded page.
  function draft(fields) {
    try {
      if (fields) sessionStorage.setItem("scenehop-draft", JSON.stringify(fields));
      return JSON.parse(sessionStorage.getItem("scenehop-draft")) ?? {};
    } catch {
      return {};
    }
  }

  document.addEventListener("input", ({ target: { form } }) => {
    if (form?.dataset.draft) draft({ of: form.dataset.draft, answers: [...new FormData(form)] });
  });

  document.addEventListener("scenehop:shown", () => {
    if (wasCutOff && document.querySelector("#retry").hidden) {
      wasCutOff = false; // a late reply holds the time at which it was written, so the clock is asked for anew
      if (document.querySelector("[role=timer]")) window.scenehop.send({ do: "show" }, { quiet: true });
    }
    tick();
    const page = document.querySelector("[data-region=page]").firstElementChild;
    if (page === lastPage) return;
    lastPage = page;
    scrollTo(0, 0);
    document.querySelector("#request").value = ""; // words meant for the task before
    const { of, answers } = draft();
    if (of && of === page?.dataset.draft) for (const [name, value] of answers) page.elements[name].value = value;
  });

  setInterval(tick, 200);
})();
