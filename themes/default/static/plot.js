// Draws a figure with Vega when it comes into view, and offers it for download.
globalThis.sitegen ??= {};
sitegen.plot = (() => {
  const DRAWN_AHEAD = 24; // charts out of view that are drawn when there is time, so that printing has them
  const charts = new Map();
  let isBusy = false;

  const sight = new IntersectionObserver(
    (entries) => {
      for (const { target, isIntersecting } of entries) charts.get(target).isNear = isIntersecting;
      drawWaiting();
    },
    { rootMargin: "300px" },
  );
  const sizes = new ResizeObserver((entries) => {
    for (const { target } of entries) {
      const chart = charts.get(target);
      if (chart.width && target.clientWidth && chart.width !== target.clientWidth) chart.redraw();
    }
  });

  async function drawWaiting() {
    if (isBusy) return;
    isBusy = true;
    for (let chart = nextWaiting(); chart; chart = nextWaiting()) {
      chart.isStale = false;
      await chart.draw().catch(reportError);
      await new Promise((resume) => setTimeout(resume, chart.isNear ? 0 : 30));
    }
    isBusy = false;
  }

  function nextWaiting() {
    const isShown = (chart) =>
      chart.area.isConnected && chart.area.clientWidth && !chart.area.closest("details:not([open])");
    const all = [...charts.values()];
    const ahead = () =>
      all
        .filter(isShown)
        .slice(0, DRAWN_AHEAD)
        .find((chart) => chart.isStale);
    const offCentre = (chart) => Math.abs(chart.area.getBoundingClientRect().top - innerHeight / 4);
    const near = all.filter((chart) => chart.isStale && chart.isNear && isShown(chart));
    return near.sort((one, other) => offCentre(one) - offCentre(other))[0] ?? ahead();
  }

  function merged(base, patch) {
    const isTable = (value) => value?.constructor === Object;
    if (!isTable(base) || !isTable(patch)) return patch;
    return {
      ...base,
      ...Object.fromEntries(Object.entries(patch).map(([key, value]) => [key, merged(base[key], value)])),
    };
  }

  // Vega keys plain objects by axis titles and labels, so a run called "constructor" would break it.
  // An invisible joiner makes such a word harmless.
  function defused(picture) {
    const defuse = (_, value) =>
      typeof value === "string" && value in Object.prototype ? `${value}\u2060` : value;
    const { kind, data, encoding } = picture;
    const isHarmless = JSON.stringify(encoding, defuse) === JSON.stringify(encoding);
    return isHarmless ? picture : JSON.parse(JSON.stringify({ kind, data, encoding }, defuse));
  }

  async function embed(holder, picture, patch) {
    const { kind, data, encoding } = defused(picture);
    const spec = (await sitegen.data.load("specs"))[kind];
    const names = Object.keys(data).filter((name) => data[name].length);
    const layer = spec.layer.filter((one) => names.includes((one.data ?? spec.data).name));
    // The rows go in after compiling, since Vega-Lite would copy each several times.
    const datasets = Object.fromEntries(names.map((name) => [name, []]));
    const fill = (compiled) => {
      for (const set of compiled.data) if (names.includes(set.name)) set.values = data[set.name];
      return compiled;
    };
    const options = {
      actions: false,
      ast: true,
      renderer: "svg",
      tooltip: false,
      defaultStyle: false,
      hover: false,
    };
    return vegaEmbed(holder, merged(spec, { layer, encoding, datasets, ...patch }), {
      ...options,
      patch: fill,
    });
  }

  // `draw` calls the chart's `show` with {kind, data, encoding}. `table` gives the rows of its CSV.
  function add(figure, { draw, table }) {
    const area = figure.querySelector(".plot");
    const title = figure.querySelector("figcaption span").textContent;
    const overlay = sitegen.dom.shape("svg", { class: "overlay" });
    const chart = { area, overlay, draw, isStale: true };
    chart.redraw = () => {
      chart.isStale = true;
      drawWaiting();
    };
    chart.show = async (picture) => {
      const holder = sitegen.dom.make("div", { "aria-hidden": true });
      chart.width = area.clientWidth;
      const size = {
        width: chart.width,
        height: area.clientHeight,
        autosize: { type: "fit", contains: "padding" },
      };
      const legend = { disable: picture.kind === "curves" };
      const result = await embed(holder, picture, {
        ...size,
        padding: { left: 4, top: 4, right: 10, bottom: 4 },
        background: null,
        config: { legend },
      });
      chart.finalize?.();
      Object.assign(chart, { picture, view: result.view, finalize: result.finalize });
      overlay.replaceChildren();
      area.replaceChildren(holder, overlay);
      return result.view;
    };
    // From the chart's own values to pixels in its area, and back.
    chart.toPixel = (axis, value) => chart.view.scale(axis)(value) + origin(chart, axis);
    chart.toValue = (axis, pixel) => chart.view.scale(axis).invert(pixel - origin(chart, axis));
    area.setAttribute("role", "img");
    area.setAttribute("aria-label", `Chart: ${title}`);
    figure.querySelector("figcaption").append(downloads(chart, title, table));
    charts.set(area, chart);
    sight.observe(area);
    sizes.observe(area);
    return chart;
  }

  const origin = (chart, axis) => chart.view.origin()[axis === "x" ? 0 : 1] + 4;

  function downloads(chart, title, table) {
    const { make, button, csv, download } = sitegen.dom;
    async function image(extension) {
      const size = { width: 640, height: Math.max(chart.area.clientHeight, 120), padding: 12 };
      const { view, finalize } = await embed(document.createElement("div"), chart.picture, {
        ...size,
        title: `${title}\u2060`,
      });
      const canvas = extension === "png" && (await view.toCanvas(2));
      const blob = canvas ? await new Promise((done) => canvas.toBlob(done)) : new Blob([await view.toSVG()]);
      finalize();
      return blob;
    }
    const offer = (extension, content) => {
      const save = async () => chart.picture && download(title, extension, await content(extension));
      return button(extension.toUpperCase(), save, {
        "aria-label": `Download ${title} as ${extension.toUpperCase()}`,
      });
    };
    return make(
      "span",
      { class: "tools" },
      offer("png", image),
      offer("svg", image),
      offer("csv", () => csv(table())),
    );
  }

  // Calls `finish` with the two ends of a drag along one axis, in pixels, and the place across it.
  function onDrag(chart, axis, finish) {
    const place = (event) => {
      const box = chart.area.getBoundingClientRect();
      return { x: event.clientX - box.left, y: event.clientY - box.top };
    };
    let start;
    let band;
    chart.area.addEventListener("pointerdown", (event) => {
      if (event.button || !chart.view) return;
      start = place(event);
      band = sitegen.dom.shape("rect", { class: "selection" });
      chart.area.setPointerCapture(event.pointerId);
    });
    chart.area.addEventListener("pointermove", (event) => {
      if (!start) return;
      const [from, size] = [
        Math.min(start[axis], place(event)[axis]),
        Math.abs(start[axis] - place(event)[axis]),
      ];
      const box = axis === "x" ? [from, 0, size, "100%"] : [start.x - 8, from, 16, size];
      for (const [at, name] of ["x", "y", "width", "height"].entries()) band.setAttribute(name, box[at]);
      chart.overlay.append(band);
    });
    for (const type of ["pointerup", "pointercancel"]) {
      chart.area.addEventListener(type, (event) => {
        if (start && type === "pointerup")
          finish(start[axis], place(event)[axis], start[axis === "x" ? "y" : "x"]);
        band?.remove();
        start = undefined;
      });
    }
  }

  return { add, onDrag };
})();
