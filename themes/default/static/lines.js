// The arithmetic of curves: positions, smoothing, seeds and thinning. It touches no element.
globalThis.sitegen ??= {};
sitegen.lines = (() => {
  // x is "step", "epoch" or "time". Returns undefined if the series was not logged with it.
  function positions(series, x) {
    if (x === "step" || (x === "epoch" && series.unit === "epoch")) return series.column("step");
    if (x === "time") return series.has("seconds") ? series.column("seconds") : undefined;
    return series.has("epoch") ? spreadEpochs(series.column("epoch")) : undefined;
  }

  // Points that share a whole epoch are spread over it. An unfinished last epoch keeps the pace of the one before.
  function spreadEpochs(epochs) {
    if (!epochs.every(Number.isInteger)) return epochs;
    const spread = new Float64Array(epochs);
    for (let start = 0, previous = 0; start < epochs.length; ) {
      let end = start;
      while (end < epochs.length && epochs[end] === epochs[start]) end++;
      const size = end === epochs.length ? Math.max(previous, end - start) : end - start;
      for (let at = start; at < end; at++) spread[at] += (at - start) / size;
      [previous, start] = [end - start, end];
    }
    return spread;
  }

  // The unbroken stretches of a series: a restart, and the edge of what it superseded, each end one.
  function stretches(series, x) {
    const xs = positions(series, x);
    const [ys, attempt, superseded] = ["value", "attempt", "superseded"].map(series.column);
    const [means, weights] = series.has("mean") ? ["mean", "weight"].map(series.column) : [ys];
    const found = [];
    for (let start = 0, end = 1; xs && end <= series.count; end++) {
      if (end < series.count && attempt[end] === attempt[start] && superseded[end] === superseded[start])
        continue;
      const [part, isRestart] = [
        (values) => values?.subarray(start, end),
        attempt[start] > (attempt[start - 1] ?? 1),
      ];
      const columns = { xs: part(xs), ys: part(ys), means: part(means), weights: part(weights) };
      found.push({ ...columns, isSuperseded: superseded[start] > 0, isRestart });
      start = end;
    }
    return found;
  }

  // A centred mean, in a window that narrows evenly at the ends, so it neither lags nor bends a trend.
  function smoothed({ means, weights }, strength) {
    const size = means.length;
    const reach = Math.ceil(strength ** 2 * 0.1 * size);
    const [sums, counts] = [new Float64Array(size + 1), new Float64Array(size + 1)];
    for (let at = 0; at < size; at++) {
      const weight = Number.isFinite(means[at]) ? (weights?.[at] ?? 1) : 0;
      sums[at + 1] = sums[at] + (weight && weight * means[at]);
      counts[at + 1] = counts[at] + weight;
    }
    return means.map((own, at) => {
      const half = Math.min(reach, at, size - 1 - at);
      const count = counts[at + half + 1] - counts[at - half];
      return count && Number.isFinite(own) ? (sums[at + half + 1] - sums[at - half]) / count : own;
    });
  }

  // The index of the first position that is not below x.
  function search(xs, x) {
    let [low, high] = [0, xs.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (xs[middle] < x) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  // The mean and standard deviation of several seeds, where all of them have points.
  function meanOfSeeds(seeds) {
    const curves = seeds.map(livePoints).filter((curve) => curve.xs.length);
    const from = Math.max(...curves.map((curve) => curve.xs[0]));
    const to = Math.min(...curves.map((curve) => curve.xs.at(-1)));
    const xs = Float64Array.from(curves[0]?.xs.filter((x) => x >= from && x <= to) ?? []);
    if (curves.length < 2 || !xs.length) return undefined;
    // Welford's running mean and squared deviation, one seed at a time.
    const [ys, squares] = [new Float64Array(xs.length), new Float64Array(xs.length)];
    for (const [seed, curve] of curves.entries()) {
      for (let at = 0, own = 0; at < xs.length; at++) {
        while (curve.xs[own] < xs[at]) own++;
        const change = valueBefore(curve, own, xs[at]) - ys[at];
        ys[at] += change / (seed + 1);
        squares[at] += (change * change * seed) / (seed + 1);
      }
    }
    return { xs, ys, means: ys, spreads: squares.map((square) => Math.sqrt(square / (curves.length - 1))) };
  }

  function livePoints(parts) {
    const curve = { xs: [], ys: [] };
    for (const { xs, means } of parts.filter((part) => !part.isSuperseded)) {
      for (let at = 0; at < xs.length; at++) {
        if (Number.isFinite(means[at] + xs[at])) {
          curve.xs.push(xs[at]);
          curve.ys.push(means[at]);
        }
      }
    }
    return curve;
  }

  // The value at x, which lies at or just before the point `at`.
  function valueBefore({ xs, ys }, at, x) {
    return xs[at] === x
      ? ys[at]
      : ys[at - 1] + ((ys[at] - ys[at - 1]) * (x - xs[at - 1])) / (xs[at] - xs[at - 1]);
  }

  // The indices to draw between two positions: each bucket's least, greatest and first broken value.
  function thinned(xs, ys, [from, to], most) {
    const start = Math.max(0, search(xs, from) - 1);
    let end = search(xs, to);
    while (end < xs.length && xs[end] <= to) end++;
    end = Math.min(xs.length, end + 1);
    const size = Math.max(1, Math.ceil((end - start) / (end - start > most ? most / 2 : most)));
    const kept = new Set(end > start ? [start, end - 1] : []);
    for (let first = start; first < end; first += size) {
      let low;
      let high;
      let broken;
      for (let at = first; at < Math.min(end, first + size); at++) {
        if (!Number.isFinite(ys[at])) broken ??= at;
        else {
          if (!(ys[at] >= ys[low])) low = at;
          if (!(ys[at] <= ys[high])) high = at;
        }
      }
      for (const at of [low, high, broken]) if (at !== undefined) kept.add(at);
    }
    return [...kept].filter((at) => Number.isFinite(xs[at])).sort((one, other) => one - other);
  }

  return { positions, stretches, smoothed, search, meanOfSeeds, thinned };
})();
