// Loads and unpacks data on demand. sitegen/site/payload.py describes the format of curves.
globalThis.sitegen ??= {};
sitegen.data = (() => {
  const provided = new Map();
  const scripts = new Map();
  const drawings = new Map();

  async function load(id) {
    const inline = document.getElementById(`data:${id}`);
    if (inline && !provided.has(id)) provided.set(id, JSON.parse(inline.textContent));
    if (!provided.has(id) && !sitegen.pages.isSingleFile) {
      await run(id === "catalog" ? "assets/catalog.js" : `projects/${id.split(":")[0]}/data.js`);
    }
    return provided.get(id);
  }

  function run(file) {
    if (!scripts.has(file)) {
      const src = document.documentElement.dataset.root + file;
      const add = (done) =>
        document.head.append(sitegen.dom.make("script", { src, onload: done, onerror: done }));
      scripts.set(file, new Promise(add));
    }
    return scripts.get(file);
  }

  async function unpack({ metrics, packed }) {
    const text = atob(packed);
    const deflated = new Uint8Array(text.length);
    for (let at = 0; at < text.length; at++) deflated[at] = text.charCodeAt(at);
    const stream = new Response(deflated).body.pipeThrough(new DecompressionStream("deflate"));
    const buffer = await new Response(stream).arrayBuffer();
    const size = new DataView(buffer).getUint32(0, true);
    const header = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, size)));
    const bytes = new Uint8Array(buffer, 4 + size);
    return header.series.map((entry) => {
      const axis = header.axes[entry.axis];
      const columns = { ...axis, value: entry.value, mean: entry.mean };
      const unpacked = {};
      return {
        metric: metrics[entry.metric],
        rank: entry.rank,
        unit: axis.unit,
        count: axis.count,
        has: (name) => columns[name] !== undefined,
        column(name) {
          unpacked[name] ??= column(bytes, columns[name], axis.count);
          return unpacked[name];
        },
      };
    });
  }

  function column(bytes, place, count) {
    if (typeof place === "number") return new Float64Array(count).fill(place);
    const [offset, , width, scale] = place;
    const ordered = new Uint8Array(count * width);
    for (let plane = 0; plane < width; plane++) {
      for (let at = 0; at < count; at++) ordered[at * width + plane] = bytes[offset + plane * count + at];
    }
    const values = new Float64Array(new (width === 4 ? Float32Array : Float64Array)(ordered.buffer));
    let total = 0;
    for (let at = 0; scale && at < count; at++) {
      total += values[at];
      values[at] = total / scale;
    }
    return values;
  }

  // The series of a run or of its GPUs; none if its file is missing.
  function series(id) {
    if (!drawings.has(id))
      drawings.set(
        id,
        load(id).then((drawing) => (drawing ? unpack(drawing) : [])),
      );
    return drawings.get(id);
  }

  // Every run, each with its group and all its settings.
  async function catalog() {
    const found = await load("catalog");
    found.runs ??= found.groups.flatMap((group) =>
      group.runs.map((run) => ({
        ...run,
        group,
        params: new Map(run.params && [...group.params, ...run.params]),
      })),
    );
    return found;
  }

  return { provide: (id, value) => provided.set(id, value), load, series, catalog };
})();
