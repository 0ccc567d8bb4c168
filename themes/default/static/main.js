// Starts everything, and in a single file shows the page that the address names.
globalThis.sitegen ??= {};
sitegen.pages = (() => {
  const root = document.documentElement;
  const isSingleFile = root.hasAttribute("data-single-file");
  const mounted = new WeakSet();
  let shown;

  function current() {
    if (!isSingleFile) return document.querySelector(".page");
    const page = document.getElementById(sitegen.state.target().split(":")[0]);
    return page?.classList.contains("page") ? page : document.querySelector(".page");
  }

  function address(page, query) {
    if (isSingleFile) return `#${page}${query ? `?${query}` : ""}`;
    return `${root.dataset.root}${page}${page.includes("/") ? "/index" : ""}.html${query ? `#?${query}` : ""}`;
  }

  function mountParts(holder) {
    for (const table of holder.querySelectorAll(".table")) sitegen.tables.mount(table);
    for (const figure of holder.querySelectorAll(".chart.fixed")) sitegen.figures.mount(figure);
    for (const section of holder.querySelectorAll(".curves")) sitegen.curves.mount(section);
  }

  function show(isFirst) {
    const page = current();
    const isNew = page !== shown;
    if (isSingleFile && isNew) {
      shown?.classList.remove("current");
      page.classList.add("current");
      document.title = page.dataset.title;
      sitegen.tip.hide();
    }
    shown = page;
    if (!mounted.has(page)) {
      mounted.add(page);
      mountParts(page);
      for (const holder of page.querySelectorAll(".comparison")) sitegen.compare.mount(holder);
    }
    // The browser does not know #target?view for an anchor. Where it restores a position, that stands.
    const isRestored = isFirst && performance.getEntriesByType("navigation")[0]?.type !== "navigate";
    const target = document.getElementById(sitegen.state.target());
    if (isRestored) return;
    if (history.state?.top !== undefined) scrollTo(0, history.state.top);
    else if (target && target !== page) target.scrollIntoView();
    else if (isNew && !isFirst) scrollTo(0, 0);
  }

  root.classList.add("js");
  addEventListener("DOMContentLoaded", () => {
    for (const still of document.querySelectorAll(".still")) still.remove();
    show(true);
    sitegen.state.watch(["target"], () => show(false));
    sitegen.picks.addBar();
    sitegen.search.start();
    // Back must return to the place that was left, which the browser would measure on the wrong page.
    addEventListener("click", (event) => {
      if (isSingleFile && event.target.closest("a[href^='#']")) history.replaceState({ top: scrollY }, "");
    });
  });

  return { isSingleFile, current, address, mountParts };
})();
