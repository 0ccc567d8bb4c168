// Small helpers for making elements and text. Text only ever enters the page as text nodes.
globalThis.sitegen ??= {};
sitegen.dom = (() => {
  function fill(element, attributes, children) {
    for (const [name, value] of Object.entries(attributes)) {
      if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
      else if (value !== undefined && value !== false) element.setAttribute(name, value);
    }
    element.append(...children.flat().filter((child) => child));
    return element;
  }

  const make = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
  const shape = (tag, attributes) =>
    fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, []);
  const button = (text, onclick, attributes) =>
    make("button", { type: "button", onclick, ...attributes }, text);
  const swatch = (colour) => make("i", { class: "swatch", style: `background:${colour}` });
  const jsonIn = (element) => JSON.parse(element.querySelector(":scope > script").textContent);

  function number(value, digits = 5) {
    if (Number.isNaN(value)) return "NaN";
    const size = Math.abs(value);
    const text =
      size && (size < 1e-4 || size >= 1e12) && Number.isFinite(value)
        ? value.toExponential(digits - 2)
        : formatter(size >= 10 ** digits ? 0 : digits).format(value);
    return text.replaceAll("-", "−");
  }

  const formatters = new Map();
  function formatter(digits) {
    const options = digits ? { maximumSignificantDigits: digits } : { maximumFractionDigits: 0 };
    if (!formatters.has(digits)) formatters.set(digits, new Intl.NumberFormat("en-US", options));
    return formatters.get(digits);
  }

  // Text that a spreadsheet would run as a formula gets an apostrophe; numbers stay as they are.
  function csv(rows) {
    const cell = (value) => {
      if (typeof value === "number") return String(value);
      const text = /^[=+\-@\t\r\n＝＋－＠]/.test(value) ? `'${value}` : value;
      return /[",\r\n']/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
    };
    return new Blob([rows.map((row) => `${row.map(cell).join(",")}\r\n`).join("")], { type: "text/csv" });
  }

  function download(name, extension, blob) {
    const href = URL.createObjectURL(blob);
    make("a", {
      href,
      download: `${name.replace(/[^\p{L}\p{N}]+/gu, "-").slice(0, 80)}.${extension}`,
    }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  }

  return { make, shape, button, swatch, jsonIn, number, csv, download };
})();
