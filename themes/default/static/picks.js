// The runs that are ticked for comparison. Links carry them from page to page (see state.js).
globalThis.sitegen ??= {};
sitegen.picks = (() => {
  function box(id, name) {
    const { state } = sitegen;
    const toggle = () => {
      const others = state.list("pick").filter((other) => other !== id);
      state.set("pick", (input.checked ? [...others, id] : others).join());
    };
    const input = sitegen.dom.make("input", {
      type: "checkbox",
      "aria-label": `Compare ${name}`,
      oninput: toggle,
    });
    const show = () => {
      input.checked = state.list("pick").includes(id);
    };
    state.watch(["pick"], show);
    show();
    return input;
  }

  function addBar() {
    const { state, pages } = sitegen;
    const { make, button } = sitegen.dom;
    const bar = document.body.appendChild(make("aside", { class: "picked", "aria-label": "Ticked runs" }));
    const show = () => {
      const ids = state.list("pick");
      bar.hidden = !ids.length || Boolean(pages.current().querySelector(".comparison"));
      bar.replaceChildren(
        `${ids.length} ticked`,
        make("a", { href: pages.address("compare", `runs=${ids.map(encodeURI).join()}`) }, "Compare"),
        button("Clear", () => state.set("pick", "")),
      );
    };
    state.watch(["pick", "target"], show);
    show();
  }

  return { box, addBar };
})();
