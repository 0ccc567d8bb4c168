// The settings and the legend above a set of curve charts.
globalThis.sitegen ??= {};
sitegen.controls = (() => {
  // Ties an input to one name in the address, both ways.
  function bound(input, name, property = "value") {
    const { state } = sitegen;
    const show = () => {
      input[property] =
        property === "checked"
          ? Boolean(state.get(name))
          : state.get(name) || (input.type === "range" ? "0" : "");
    };
    input.addEventListener("input", () =>
      state.set(name, property === "checked" ? input.checked && "1" : input.value.replace(/^0$/, "")),
    );
    state.watch([name], show);
    show();
    return input;
  }

  function settings(set) {
    const { make, button } = sitegen.dom;
    const menu = (label, name, options) => {
      const choices = options.map(([value, text]) => make("option", { value }, text));
      return make("label", {}, label, bound(make("select", { name }, choices), name));
    };
    const axes = set.axes.map((x) => [
      x === "step" ? "" : x,
      { step: set.unit, time: "elapsed time" }[x] ?? x,
    ]);
    const reset = button("Reset zoom", () => sitegen.state.set("zoom", ""));
    const hint = make("span", {}, "Drag to zoom");
    const showZoom = () => {
      hint.hidden = Boolean(sitegen.state.get("zoom"));
      reset.hidden = !hint.hidden;
    };
    sitegen.state.watch(["zoom"], showZoom);
    showZoom();
    return make(
      "div",
      { class: "settings" },
      !set.span && axes.length > 1 && menu("x", "x", axes),
      menu("y", "y", [
        ["", "automatic"],
        ["linear", "linear"],
        ["log", "log"],
      ]),
      make(
        "label",
        {},
        "Smoothing",
        bound(make("input", { type: "range", name: "smooth", max: 100, step: 5 }), "smooth"),
      ),
      make(
        "label",
        {},
        bound(make("input", { type: "checkbox", name: "full" }), "full", "checked"),
        "Full range",
      ),
      reset,
      hint,
    );
  }

  // Grey runs share one entry.
  function legend(set) {
    const { make, button, swatch } = sitegen.dom;
    const { state } = sitegen;
    const entries = [...Map.groupBy(set.cast, (player) => player.key)].map(([key, players]) => {
      const label = players.length > 1 ? `${players.length} others` : players[0].label;
      const toggle = () => {
        const hidden = state.list("hide");
        state.set(
          "hide",
          (hidden.includes(key) ? hidden.filter((other) => other !== key) : [...hidden, key]).join(),
        );
      };
      const entry = button([swatch(players[0].colour), label], toggle, { title: label });
      const show = () => entry.setAttribute("aria-pressed", !state.list("hide").includes(key));
      state.watch(["hide"], show);
      show();
      return entry;
    });
    return make("div", { class: "legend", role: "group", "aria-label": "Lines shown" }, entries);
  }

  function of(set) {
    const parts = [set.hasSettings && settings(set), set.cast.length > 1 && legend(set)].filter(Boolean);
    return parts.length ? sitegen.dom.make("div", { class: "controls" }, parts) : "";
  }

  return { of };
})();
