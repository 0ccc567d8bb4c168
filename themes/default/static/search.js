// Finds runs by name, status and setting. The key / opens it.
globalThis.sitegen ??= {};
sitegen.search = (() => {
  const MOST_LISTED = 50;

  // The settings that matched, or undefined if the run does not.
  function match(run, words) {
    const own = `${run.group.label} ${run.name} ${run.status} ${run.statusText}`.toLowerCase();
    run.settings ??= [...run.params].map(([name, value]) => `${name}=${value}`);
    const reasons = [];
    for (const word of words.filter((one) => !own.includes(one))) {
      // lr=0.1 must not find lr=0.15
      const fits = (setting) => (/=[\d.]+$/.test(word) ? setting.endsWith(word) : setting.includes(word));
      const setting = run.settings.find((one) => fits(one.toLowerCase()));
      if (!setting) return undefined;
      reasons.push(setting.slice(0, 80));
    }
    return reasons;
  }

  // `choose`, if given, takes the run that is picked in place of opening its page.
  async function open(choose) {
    const { make } = sitegen.dom;
    const label = "Search runs by name, status or setting";
    const input = make("input", { type: "search", placeholder: label, "aria-label": label });
    const [count, list] = [make("p", { class: "note", role: "status" }), make("ul")];
    const dialog = make(
      "dialog",
      { class: "search", "aria-label": "Search", onclose: () => dialog.remove() },
      input,
      count,
      list,
    );
    document.body.appendChild(dialog).showModal();
    const { runs } = await sitegen.data.catalog();
    const item = ([run, reasons]) => {
      const onclick = (event) => {
        if (choose) event.preventDefault();
        dialog.close();
        choose?.(run);
      };
      const about = make("small", {}, [run.group.label, run.statusText, ...reasons].join(" · "));
      return make(
        "li",
        {},
        make("a", { href: sitegen.pages.address(`projects/${run.id}`), onclick }, run.name, about),
      );
    };
    const show = () => {
      const words = input.value.toLowerCase().split(/\s+/).filter(Boolean);
      const found = runs.map((run) => [run, match(run, words)]).filter(([, reasons]) => reasons);
      found.sort(([, one], [, other]) => one.length - other.length);
      count.textContent = `${found.length} of ${runs.length} runs`;
      list.replaceChildren(...found.slice(0, MOST_LISTED).map(item));
    };
    input.addEventListener("input", show);
    dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
    dialog.addEventListener("keydown", (event) => {
      const stops = [input, ...list.querySelectorAll("a")];
      const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (move) stops[stops.indexOf(document.activeElement) + move]?.focus();
      else if (event.key === "Enter" && event.target === input) stops[1]?.click();
      else if (event.key === "Escape") dialog.close();
      else return;
      event.preventDefault();
    });
    show();
  }

  function start() {
    document.querySelector(".search-open")?.addEventListener("click", () => open());
    addEventListener("keydown", (event) => {
      if (
        event.key !== "/" ||
        event.ctrlKey ||
        event.metaKey ||
        event.target.closest("input[type=search], dialog")
      )
        return;
      event.preventDefault();
      open();
    });
  }

  return { open, start };
})();
