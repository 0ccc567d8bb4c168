// Charts whose rows came with the page: dots, scatters, heatmaps, GPU timelines and parallel coordinates.
globalThis.sitegen ??= {};
sitegen.figures = (() => {
  // brush=0:0.4:1,3:0:0.2 keeps the lines between two heights on each of those axes.
  function brushes() {
    const all = sitegen.state.list("brush").map((text) => text.split(":").map(Number));
    return all.filter((brush) => brush.length === 3 && brush.every(Number.isFinite));
  }

  function brushedLines(rows) {
    const ranges = brushes();
    const isInside = (points) =>
      ranges.every(([axis, low, high]) => !points[axis] || (points[axis].y >= low && points[axis].y <= high));
    return [...Map.groupBy(rows, (row) => row.line).values()].filter(isInside);
  }

  function withBrushes(picture) {
    const inside = new Set(brushedLines(picture.data.lines).map(([first]) => first.line));
    const lines = picture.data.lines.map((row) => ({
      ...row,
      opacity: inside.has(row.line) ? row.opacity : 0.07,
    }));
    return {
      ...picture,
      data: { ...picture.data, lines, brushes: brushes().map(([x, y, y2]) => ({ x, y, y2 })) },
    };
  }

  function addBrushing(chart, picture) {
    sitegen.plot.onDrag(chart, "y", (from, to, across) => {
      const axis = Math.min(
        picture.data.axes.length - 1,
        Math.max(0, Math.round(chart.toValue("x", across))),
      );
      const ends = [from, to].map((pixel) =>
        Number(Math.min(1.03, Math.max(-0.03, chart.toValue("y", pixel))).toFixed(3)),
      );
      const own = Math.abs(to - from) > 4 ? [[axis, Math.min(...ends), Math.max(...ends)]] : [];
      const all = [...brushes().filter((brush) => brush[0] !== axis), ...own];
      sitegen.state.set("brush", all.map((brush) => brush.join(":")).join());
    });
    sitegen.tables.brushWith(
      () => brushes().length && new Set(brushedLines(picture.data.lines).flatMap(([first]) => first.runs)),
    );
    sitegen.state.watch(["brush"], chart.redraw);
  }

  function withZoom(picture) {
    const [, unit] = picture.encoding.x.title.match(/\((\w+)\)/) ?? [];
    const view = { x: unit ? "time" : "step", perUnit: { min: 60, h: 3600 }[unit] ?? 1 };
    const domain =
      sitegen.hover.zoomOf(view.x)?.map((end) => end / view.perUnit) ?? picture.encoding.x.scale.domain;
    return {
      ...picture,
      view,
      encoding: { ...picture.encoding, x: { ...picture.encoding.x, scale: { domain } } },
    };
  }

  function addTips(view, kind) {
    view.addEventListener("pointermove", (event, item) => {
      const row = item?.datum;
      const text = kind === "timeline" && row?.x2 !== undefined ? `GPU ${row.y}: ${row.value}%` : row?.tip;
      if (!text) return sitegen.tip.hide();
      sitegen.tip.show(
        text.split("\n").map((line, at) => ({ text: line, isNearest: !at })),
        event.clientX,
        event.clientY,
      );
      return sitegen.tip.light(row.runs ?? []);
    });
  }

  function tableOf({ data }) {
    const rows = data.points ?? data.cells ?? data.lines;
    const columns = ["tip", "line", "x", "x2", "y", "value", "text"].filter((name) =>
      rows.some((row) => name in row),
    );
    const cell = (row, name) => (name === "tip" ? row.tip?.split("\n")[0] : row[name]) ?? "";
    return [
      columns.map((name) => name.replace("tip", "run")),
      ...rows.map((row) => columns.map((name) => cell(row, name))),
    ];
  }

  function mount(figure) {
    const { state } = sitegen;
    const { views } = sitegen.dom.jsonIn(figure);
    const [{ kind }] = views;
    const menu = figure.querySelector("select");
    const chosen = () =>
      menu
        ? Math.max(
            0,
            [...menu.options].findIndex((option) => option.value === state.get("cells")),
          )
        : 0;
    const adjusted = { parallel: withBrushes, timeline: withZoom }[kind] ?? ((picture) => picture);
    const chart = sitegen.plot.add(figure, {
      async draw() {
        if (menu) menu.selectedIndex = chosen();
        addTips(await chart.show(adjusted(views[chosen()])), kind);
      },
      table: () => tableOf(views[chosen()]),
    });
    chart.area.addEventListener("pointerleave", sitegen.tip.hide);
    menu?.addEventListener("input", () => state.set("cells", menu.selectedIndex ? menu.value : ""));
    if (menu) state.watch(["cells"], chart.redraw);
    if (kind === "parallel") addBrushing(chart, views[0]);
    if (kind === "timeline") {
      sitegen.hover.addZoom(chart);
      state.watch(["zoom"], chart.redraw);
    }
  }

  return { mount };
})();
