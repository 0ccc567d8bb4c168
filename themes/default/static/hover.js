// Reading values off a curve chart, and zooming it, by pointer or by keyboard. It never redraws the chart.
globalThis.sitegen ??= {};
sitegen.hover = (() => {
  const LINES_LISTED = 9;

  function nearestPoint(line, x, chart) {
    let found;
    for (const part of line.parts) {
      const after = sitegen.lines.search(part.xs, x);
      for (const at of [after - 1, after].filter((index) => index >= 0 && index < part.xs.length)) {
        // Where two attempts logged one step, the one that counts is read.
        const distance = Math.abs(part.xs[at] - x) + (part.isSuperseded ? 1e-9 : 0);
        const isPastEnd = after === 0 || after === part.xs.length;
        const reach = (chart.picture.view.xRange[1] - chart.picture.view.xRange[0]) / 50;
        if (distance <= (found?.distance ?? Infinity) && (!isPastEnd || distance < reach)) {
          found = { line, x: part.xs[at], y: part.ys[at], spread: part.spreads?.[at], distance };
        }
      }
    }
    return found;
  }

  function outline(chart, line) {
    const { strokes, view } = chart.picture;
    const [low, high] = chart.picture.encoding.y.scale.domain;
    const paths = strokes
      .filter((stroke) => stroke.line === line && !stroke.isBehind && !stroke.part.isSuperseded)
      .map(({ part, ys, kept }) =>
        kept
          .filter(
            (at) => Number.isFinite(ys[at]) && part.xs[at] >= view.xRange[0] && part.xs[at] <= view.xRange[1],
          )
          .map((at) => [
            chart.toPixel("x", part.xs[at] / view.perUnit),
            chart.toPixel("y", Math.min(Math.max(ys[at], low), high)),
          ])
          .join("L"),
      );
    const d = paths
      .filter(Boolean)
      .map((path) => `M${path}`)
      .join("");
    return sitegen.dom.shape("path", {
      d,
      fill: "none",
      stroke: line.colour,
      "stroke-width": 2.6,
      "stroke-linejoin": "round",
    });
  }

  function read(chart, pixelX, pixelY) {
    const { shape, number } = sitegen.dom;
    const { view, encoding, xTitle } = chart.picture;
    const x = chart.toValue("x", pixelX) * view.perUnit;
    const [low, high] = encoding.y.scale.domain;
    const points =
      x < view.xRange[0] || x > view.xRange[1]
        ? []
        : chart.lines.map((line) => nearestPoint(line, x, chart)).filter(Boolean);
    if (!points.length) return clear(chart);
    for (const point of points) {
      point.left = chart.toPixel("x", point.x / view.perUnit);
      point.top = chart.toPixel(
        "y",
        Number.isFinite(point.y) ? Math.min(Math.max(point.y, low), high) : high,
      );
      point.away = Math.hypot(point.left - pixelX, point.top - (pixelY ?? point.top));
    }
    const listed = points.sort((one, other) => one.away - other.away).slice(0, LINES_LISTED);
    const [nearest] = listed;
    if (chart.outlined?.line !== nearest.line || chart.outlined.picture !== chart.picture) {
      chart.outlined = { line: nearest.line, picture: chart.picture, path: outline(chart, nearest.line) };
    }
    chart.overlay.replaceChildren(
      ...(chart.lines.length > 1 ? [chart.outlined.path] : []),
      shape("line", {
        class: "cursor",
        x1: nearest.left,
        x2: nearest.left,
        y1: chart.toPixel("y", high),
        y2: chart.toPixel("y", low),
      }),
      ...listed.map((point) =>
        shape("circle", { cx: point.left, cy: point.top, r: 3.2, fill: point.line.colour }),
      ),
    );
    const place = (point) => number(point.x / view.perUnit, view.x === "step" ? 15 : 4);
    const row = (point) => ({
      text: point.line.label + (place(point) === place(nearest) ? "" : ` at ${place(point)}`),
      value: number(point.y) + (point.spread === undefined ? "" : ` ± ${number(point.spread, 2)}`),
      colour: point.line.colour,
      isNearest: point === nearest,
    });
    const box = chart.area.getBoundingClientRect();
    const rows = [...listed].sort((one, other) => one.top - other.top).map(row);
    sitegen.tip.show(
      [{ text: `${xTitle} ${place(nearest)}` }, ...rows],
      box.left + pixelX,
      box.top + (pixelY ?? nearest.top),
    );
    return sitegen.tip.light(nearest.line.sources);
  }

  function clear(chart) {
    chart.overlay.replaceChildren();
    sitegen.tip.hide();
  }

  function zoom(x, ends) {
    const [from, to] = ends.sort((one, other) => one - other);
    const digits = Math.min(
      15,
      4 + Math.ceil(Math.log10(Math.max(Math.abs(from), Math.abs(to)) / (to - from))),
    );
    if (to > from)
      sitegen.state.set(
        "zoom",
        [x, ...ends.map((end) => Number(end.toPrecision(Math.max(4, digits))))].join(":"),
      );
  }

  // The zoom of all charts that have this x axis.
  function zoomOf(x) {
    const [axis, ...ends] = sitegen.state.get("zoom").split(":");
    const [from, to] = ends.map(Number);
    return axis === x && Number.isFinite(to - from) && to > from ? [from, to] : undefined;
  }

  function addZoom(chart) {
    sitegen.plot.onDrag(chart, "x", (from, to) => {
      const { x, perUnit } = chart.picture.view;
      if (Math.abs(to - from) > 5)
        zoom(
          x,
          [from, to].map((pixel) => chart.toValue("x", pixel) * perUnit),
        );
    });
    chart.area.addEventListener("dblclick", () => sitegen.state.set("zoom", ""));
  }

  function add(chart) {
    const { area } = chart;
    let share = 0.5; // where the keyboard's cursor stands across the axis
    addZoom(chart);
    area.tabIndex = 0;
    area.setAttribute("aria-description", "Arrow keys read values, plus zooms in, and minus zooms out.");
    area.addEventListener("pointermove", (event) => {
      const box = area.getBoundingClientRect();
      if (chart.view && !event.buttons) read(chart, event.clientX - box.left, event.clientY - box.top);
    });
    for (const type of ["pointerleave", "blur"]) area.addEventListener(type, () => clear(chart));
    area.addEventListener("keydown", (event) => {
      if (!chart.view || event.ctrlKey || event.metaKey || event.altKey) return;
      const { x, xRange, perUnit } = chart.picture.view;
      const move = { ArrowLeft: -0.02, ArrowRight: 0.02 }[event.key] ?? 0;
      share = Math.min(0.9999, Math.max(0.0001, share + move));
      const at = xRange[0] + share * (xRange[1] - xRange[0]);
      if (move) read(chart, chart.toPixel("x", at / perUnit));
      else if ("+=".includes(event.key))
        zoom(
          x,
          xRange.map((end) => (end + at) / 2),
        );
      else if (event.key === "-") sitegen.state.set("zoom", "");
      else return;
      event.preventDefault();
    });
  }

  // Shows which line belongs to the table row under the pointer.
  function point(chart, run) {
    const lines = chart.view ? chart.lines.filter((line) => line.sources.includes(run)) : [];
    chart.overlay.replaceChildren(...lines.map((line) => outline(chart, line)));
  }

  return { add, addZoom, zoomOf, point };
})();
