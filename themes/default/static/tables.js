// Sorting, filtering, ticking and copying for tables that are already in the page.
globalThis.sitegen ??= {};
sitegen.tables = (() => {
  const ROWS_WORTH_A_FILTER = 6;
  const brushes = new WeakMap(); // by page: a function that gives the runs inside the brushes, if any
  const collator = new Intl.Collator("en", { numeric: true });

  const runsOf = (row) => row.dataset.runs?.split(" ") ?? [];
  const cellsOf = (row) => [...row.cells].filter((cell) => !cell.classList.contains("pick"));
  const mainText = (cell) =>
    [...cell.childNodes]
      .filter((node) => node.nodeName !== "SMALL")
      .map((node) => node.textContent)
      .join("")
      .trim();

  // A number where the cell has one, its text where not, and nothing where it is missing.
  function cellValue(cell) {
    if (cell.classList.contains("missing")) return "";
    const text = mainText(cell);
    const number = Number(
      cell.dataset.value ?? (cell.classList.contains("n") ? text.replaceAll(",", "").replace("−", "-") : "x"),
    );
    return Number.isNaN(number) ? text : number;
  }

  function addSorting(table, name, rows) {
    const { state } = sitegen;
    const headings = cellsOf(table.tHead.rows[0]);
    const key = `sort.${name}`;
    for (const [column, heading] of headings.entries()) {
      const orders = [String(column + 1), `-${column + 1}`, ""];
      const next = () => state.set(key, orders[(orders.indexOf(state.get(key)) + 1) % 3]);
      heading.replaceChildren(sitegen.dom.button([...heading.childNodes], next));
    }
    const apply = () => {
      const order = Number(state.get(key));
      const column = headings[Math.abs(order) - 1] ? Math.abs(order) - 1 : -1;
      const values = new Map(rows.map((row) => [row, column < 0 ? "" : cellValue(cellsOf(row)[column])]));
      const compare = (one, other) => {
        if (one === "" || other === "") return (one === "") - (other === "");
        return (
          Math.sign(order) *
          (typeof one === "number" && typeof other === "number" ? one - other : collator.compare(one, other))
        );
      };
      table.tBodies[0].append(...rows.toSorted((one, other) => compare(values.get(one), values.get(other))));
      for (const heading of headings) heading.removeAttribute("aria-sort");
      headings[column]?.setAttribute("aria-sort", order > 0 ? "ascending" : "descending");
    };
    state.watch([key], apply);
    if (state.get(key)) apply();
  }

  // Every word must be in the row; name=value must be that column's whole value.
  function matches(row, headings, query) {
    const cells = cellsOf(row);
    const text = cells
      .map((cell) => `${cell.textContent} ${cell.classList.contains("status") ? cell.className : ""}`)
      .join(" ")
      .toLowerCase();
    return query
      .toLowerCase()
      .split(/\s+/)
      .every((word) => {
        const [name, value] = word.split("=");
        const column = value ? headings.indexOf(name) : -1;
        return column < 0
          ? text.includes(word)
          : mainText(cells[column]).toLowerCase() === value || cellValue(cells[column]) === Number(value);
      });
  }

  function filterFor(holder, rows) {
    const { state, dom } = sitegen;
    const { name } = holder.dataset;
    const key = `filter.${name}`;
    const headings = cellsOf(holder.querySelector("thead tr")).map((heading) =>
      heading.textContent.toLowerCase(),
    );
    const label = `Filter ${holder.querySelector(".scroll").getAttribute("aria-label").toLowerCase()}`;
    const input = dom.make("input", {
      type: "search",
      placeholder: "Filter",
      "aria-label": label,
      oninput: () => state.set(key, input.value),
    });
    const count = dom.make("output");
    const apply = () => {
      const brushed = name === "leaderboard" && brushes.get(holder.closest(".page"))?.();
      input.value = state.get(key);
      for (const row of rows) {
        row.hidden = Boolean(
          (input.value && !matches(row, headings, input.value)) || (brushed && !brushed.has(runsOf(row)[0])),
        );
      }
      const shown = rows.filter((row) => !row.hidden).length;
      const unbrush = brushed ? dom.button("Clear the brush", () => state.set("brush", "")) : "";
      count.replaceChildren(shown < rows.length ? `${shown} of ${rows.length} ` : "", unbrush);
    };
    state.watch([key, "brush"], apply);
    holder.addEventListener("refilter", apply);
    apply();
    return [input, count];
  }

  function addTicks(table, rows) {
    const { make } = sitegen.dom;
    table.tHead.rows[0].prepend(make("th", { class: "pick", scope: "col", "aria-label": "Compare" }));
    for (const row of rows) {
      const name = row.querySelector("td.name")?.textContent;
      row.prepend(
        make("td", { class: "pick" }, runsOf(row).length && sitegen.picks.box(runsOf(row)[0], name)),
      );
      for (const [type, run] of [
        ["pointerenter", runsOf(row)[0]],
        ["pointerleave", ""],
      ]) {
        row.addEventListener(type, () =>
          row.dispatchEvent(new CustomEvent("pointrun", { detail: run, bubbles: true })),
        );
      }
    }
  }

  function copyButtons(table, name) {
    const { button, csv, download } = sitegen.dom;
    const shown = () => [...table.rows].filter((row) => !row.hidden).map(cellsOf);
    const whole = (cell) => cell.textContent.trim().replace(/\s+/g, " ");
    const save = () =>
      download(name, "csv", csv(shown().map((cells, at) => cells.map(at ? cellValue : whole))));
    const copy = button("Copy as Markdown", async () => {
      // Names go in code spans, where nothing in them is markup or a mention.
      const code = (text) =>
        /[@#<[*_`\\&~]/.test(text) ? `\`\` ${text.replaceAll("``", "` `")} \`\`` : text;
      const [head, ...body] = shown().map((cells) =>
        cells.map((cell) => code(whole(cell)).replaceAll("|", "\\|")),
      );
      const rule = shown()[0].map((cell) => (cell.classList.contains("n") ? "--:" : "---"));
      const text = [head, rule, ...body].map((cells) => `| ${cells.join(" | ")} |\n`).join("");
      try {
        await navigator.clipboard.writeText(text);
        copy.textContent = "Copied";
        setTimeout(() => copy.replaceChildren("Copy as Markdown"), 1500);
      } catch {
        download(name, "md", new Blob([text])); // there is no clipboard over plain HTTP
      }
    });
    return [button("CSV", save, { "aria-label": `Download ${name} as CSV` }), copy];
  }

  function mount(holder) {
    const table = holder.querySelector("table");
    const { name } = holder.dataset;
    const rows = [...table.tBodies[0].rows];
    const hasFilter = rows.length >= ROWS_WORTH_A_FILTER || (name === "leaderboard" && rows.length > 2);
    holder.prepend(
      sitegen.dom.make(
        "div",
        { class: "tools" },
        hasFilter && filterFor(holder, rows),
        copyButtons(table, name),
      ),
    );
    if (rows.length > 1) addSorting(table, name, rows);
    if (rows.some((row) => row.dataset.runs)) addTicks(table, rows);
  }

  const leaderboard = () => sitegen.pages.current().querySelector('[data-name="leaderboard"]');

  function brushWith(brushedRuns) {
    brushes.set(sitegen.pages.current(), brushedRuns);
    leaderboard().dispatchEvent(new Event("refilter"));
  }

  // The runs that pass the leaderboard's filter and brushes, if any row does not.
  function passing() {
    const rows = [...(leaderboard()?.querySelectorAll("tbody tr") ?? [])];
    return rows.some((row) => row.hidden) && new Set(rows.filter((row) => !row.hidden).flatMap(runsOf));
  }

  return { mount, brushWith, passing };
})();
