// A set of curve charts: loads the series of its cast, and redraws when the view changes.
globalThis.sitegen ??= {};
sitegen.curves = (() => {
  const MOST_PLAYERS = 60;
  const FIRST_FILES = 10;
  const DASHES = [
    [1, 0],
    [6, 3],
    [2, 2],
    [8, 3, 2, 3],
  ];

  const filesOf = (players) => new Set(players.flatMap((player) => player.sources)).size;

  function shownPlayers(set) {
    const hidden = sitegen.state.list("hide");
    const passing = sitegen.tables.passing();
    const wanted = set.cast.filter(
      (player) =>
        !hidden.includes(player.key) &&
        (!passing || player.rank !== null || player.sources.some((id) => passing.has(id))),
    );
    const coloured = wanted.filter((player) => !player.isGrey);
    return {
      coloured,
      grey: wanted.filter((player) => player.isGrey).slice(0, MOST_PLAYERS - coloured.length),
      count: wanted.length,
    };
  }

  async function seriesOf(players, description) {
    const loaded = await Promise.all(
      players.map((player) => Promise.all(player.sources.map(sitegen.data.series))),
    );
    return players.flatMap((player, at) =>
      description.metrics.flatMap(([metric, label], position) => {
        const ranks = player.rank === null ? ["", "all"] : [player.rank];
        const series = loaded[at].flat().filter((one) => one.metric === metric && ranks.includes(one.rank));
        return series.length ? [{ player, metric, label, position, series }] : [];
      }),
    );
  }

  function lineOf({ player, metric, label, position, series }, set, description, x) {
    const { lines } = sitegen;
    const each = series.map((one) => lines.stretches(one, x));
    const mean = each.length > 1 && lines.meanOfSeeds(each);
    const [isAlone, hasMetrics] = [set.cast.length === 1, description.metrics.length > 1];
    const line = {
      parts: mean ? [mean] : each.flat(),
      sources: player.sources,
      label: hasMetrics ? (isAlone ? label : `${player.label}, ${label}`) : player.label,
      legend: isAlone && hasMetrics ? label : player.isGrey ? "others" : player.label,
      colour:
        isAlone && position
          ? set.palette.filter((colour) => colour !== player.colour)[position - 1]
          : player.colour,
      dash: DASHES[isAlone ? 0 : position],
      isMain: !player.isGrey && (player.rank === null || set.cast[0].rank !== null),
    };
    const bestStep = player.rank === null && new Map(description.best).get(metric);
    const [steps, superseded, xs] = [
      ...["step", "superseded"].map(series[0].column),
      lines.positions(series[0], x),
    ];
    const at =
      typeof bestStep === "number" && xs
        ? steps.findIndex((step, index) => step === bestStep && !superseded[index])
        : -1;
    return at < 0 ? line : { ...line, best: [xs[at], series[0].column("value")[at]] };
  }

  async function show(chart, figure, set, description, players, count) {
    const { state } = sitegen;
    const found = await seriesOf(players, description);
    const wanted = set.span ? "time" : state.get("x") || "step";
    const x =
      ["epoch", "time"].includes(wanted) &&
      found.some((one) => sitegen.lines.positions(one.series[0], wanted))
        ? wanted
        : "step";
    const all = found.map((one) => lineOf(one, set, description, x));
    // Lines are painted in order, so the best comes last.
    const lines = all
      .filter((line) => line.parts.length)
      .sort((one, other) => other.isMain - one.isMain)
      .reverse();
    const note = figure.querySelector(".note");
    if (!lines.length) {
      chart.view = undefined;
      chart.area.replaceChildren();
      note.textContent = "No run that is shown has this curve.";
      return;
    }
    const picture = sitegen.picture.of(lines, {
      x,
      unit: found[0].series[0].unit,
      zoom: sitegen.hover.zoomOf(x),
      span: x === "time" ? set.span : undefined,
      smooth: Math.min(1, Math.max(0, Number(state.get("smooth")) / 100 || 0)),
      isLog: state.get("y") ? state.get("y") === "log" : description.log,
      fence: state.get("full") ? undefined : description.fence,
      width: chart.area.clientWidth,
      stages: set.stages,
      marksRestarts: set.restarts,
    });
    await chart.show(picture);
    chart.lines = lines;
    const notes = [
      figure.dataset.note,
      ...picture.notes,
      all.length > lines.length && `Left out, having no ${x}: ${all.length - lines.length}.`,
      count > MOST_PLAYERS && `The best ${MOST_PLAYERS} of ${count}; filter the leaderboard to see others.`,
    ];
    note.replaceChildren(...keyOf(found, set, description, all), notes.filter(Boolean).join(" "));
  }

  // Tells the metrics of one chart apart.
  function keyOf(found, set, description, lines) {
    const { make, shape } = sitegen.dom;
    return description.metrics.flatMap(([metric, label]) => {
      const line = description.metrics.length > 1 && lines[found.findIndex((one) => one.metric === metric)];
      if (!line) return [];
      const stroke = set.cast.length > 1 ? "currentColor" : line.colour;
      const sample = shape("svg", { width: 22, height: 8, "aria-hidden": true });
      sample.append(
        shape("path", { d: "M0 4H22", stroke, "stroke-width": 2, "stroke-dasharray": line.dash }),
      );
      return [make("span", { class: "key" }, sample, label)];
    });
  }

  function addChart(figure, set) {
    const { make, jsonIn } = sitegen.dom;
    const description = jsonIn(figure);
    figure.append(make("div", { class: "plot" }), make("p", { class: "note" }));
    const chart = sitegen.plot.add(figure, {
      async draw() {
        const { coloured, grey, count } = shownPlayers(set);
        // The few that matter come first, while the files of the many are still loading.
        const few = coloured.slice(0, Math.max(1, FIRST_FILES / filesOf(coloured.slice(0, 1))));
        if (!set.isLoaded && few.length && filesOf([...coloured, ...grey]) > 2 * FIRST_FILES) {
          await show(chart, figure, set, description, few, count);
          await new Promise((resume) => requestAnimationFrame(() => setTimeout(resume)));
        }
        await show(chart, figure, set, description, [...coloured, ...grey], count);
        set.isLoaded = true;
      },
      table: () => [
        ["line", chart.picture.xTitle, "value", "superseded"],
        ...chart.lines
          .toReversed()
          .flatMap(({ label, parts }) =>
            parts.flatMap(({ xs, ys, isSuperseded }) =>
              Array.from(xs, (x, at) => [
                label,
                x / chart.picture.view.perUnit,
                Number(ys[at].toPrecision(7)),
                isSuperseded ? 1 : 0,
              ]),
            ),
          ),
      ],
    });
    sitegen.hover.add(chart);
    return chart;
  }

  function addFilter(folded) {
    const figures = [...folded.querySelectorAll("figure")];
    const input = sitegen.dom.make("input", {
      type: "search",
      placeholder: "Filter charts",
      "aria-label": "Filter charts",
    });
    const apply = () => {
      const wanted = sitegen.state.get("charts");
      input.value = wanted;
      folded.open ||= Boolean(wanted);
      for (const figure of figures) {
        figure.hidden = !figure
          .querySelector("figcaption span")
          .textContent.toLowerCase()
          .includes(wanted.toLowerCase());
      }
    };
    input.addEventListener("input", () => sitegen.state.set("charts", input.value));
    sitegen.state.watch(["charts"], apply);
    folded.querySelector("summary").after(input);
    apply();
  }

  function mount(section) {
    const set = sitegen.dom.jsonIn(section);
    for (const player of set.cast) {
      player.isGrey = player.colour === set.grey;
      player.key = player.isGrey
        ? "others"
        : `${player.sources[0].split("/").at(-1)}${player.rank === null ? "" : `~${player.rank}`}`;
    }
    // GPU charts follow the settings of the page's own curves, if it has any.
    set.hasSettings =
      !section.closest(".stacked") || sitegen.pages.current().querySelectorAll(".curves").length === 1;
    section.prepend(sitegen.controls.of(set));
    const charts = [...section.querySelectorAll("figure")].map((figure) => addChart(figure, set));
    const redraw = () => {
      for (const chart of charts) chart.redraw();
    };
    sitegen.state.watch(["x", "y", "smooth", "full", "zoom", "hide", "filter.leaderboard", "brush"], redraw);
    const folded = section.querySelector(".more-charts");
    folded?.addEventListener("toggle", redraw);
    if (folded?.querySelectorAll("figure").length > 8) addFilter(folded);
    sitegen.pages.current().addEventListener("pointrun", ({ detail }) => {
      for (const chart of charts) if (chart.isNear) sitegen.hover.point(chart, detail);
    });
  }

  return { mount };
})();
