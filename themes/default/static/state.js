// The view lives in the address, as #target?name=value&..., so a pasted link shows the same thing.
globalThis.sitegen ??= {};
sitegen.state = (() => {
  const listeners = [];
  let { target, params } = parse(location.hash);

  function parse(hash) {
    const [place, query] = hash.replace(/^#/, "").split(/\?(.*)/);
    return { target: place, params: new URLSearchParams(query) };
  }

  function write(place, values) {
    const query = String(values).replace(/%(2F|2C|3A)/g, decodeURIComponent);
    return `#${place}${query ? "?" : ""}${query}`;
  }

  function announce(names) {
    for (const { wanted, listener } of listeners) if (wanted.some((name) => names.includes(name))) listener();
  }

  function set(name, value) {
    if (value) params.set(name, value);
    else params.delete(name);
    try {
      history.replaceState(history.state, "", write(target, params));
    } catch {
      // A sandboxed frame refuses, and browsers limit the rate. The view still changes.
    }
    announce([name]);
  }

  function follow() {
    const before = params;
    ({ target, params } = parse(location.hash));
    const names = [...before.keys(), ...params.keys()].filter(
      (name) => before.get(name) !== params.get(name),
    );
    announce([...names, "target"]);
  }

  // A link within the page keeps the whole view; a link to another page takes the ticked runs along.
  function carry(link) {
    link.dataset.href ??= link.getAttribute("href");
    if (/^\w+:/.test(link.dataset.href)) return;
    const [path, hash = ""] = link.dataset.href.split("#");
    const next = parse(hash);
    const isHere =
      !path && (!sitegen.pages.isSingleFile || next.target.split(":")[0] === target.split(":")[0]);
    for (const [name, value] of params) {
      if ((isHere || name === "pick") && !next.params.has(name)) next.params.set(name, value);
    }
    link.setAttribute("href", path + write(next.target, next.params).replace(/^#$/, ""));
  }

  addEventListener("hashchange", follow);
  for (const type of ["click", "auxclick", "contextmenu"]) {
    addEventListener(type, (event) => {
      const link = event.target.closest?.("a[href]");
      if (link) carry(link);
    });
  }

  return {
    set,
    get: (name) => params.get(name) ?? "",
    list: (name) => (params.get(name) ?? "").split(",").filter(Boolean),
    target: () => target,
    watch: (wanted, listener) => listeners.push({ wanted, listener }),
  };
})();
