// Sorts tables by a click on a heading: up, down, and back to the report's order.

const firstOrder = new Map(); // by table

function sortedRows(rows, column, sign) {
  const numeric = rows.some((row) => "order" in row.cells[column].dataset);
  const keyOf = (cell) => (numeric ? Number(cell.dataset.order) : cell.textContent);
  const keyed = rows.map((row) => ({ row, key: keyOf(row.cells[column]) }));
  const isBlank = ({ key }) => Number.isNaN(key) || key === "";
  const compare = numeric ? (a, b) => a - b : new Intl.Collator("en", { numeric: true }).compare;
  const filled = keyed.filter((entry) => !isBlank(entry)).sort((a, b) => sign * compare(a.key, b.key));
  return [...filled, ...keyed.filter(isBlank)].map(({ row }) => row);
}

function applySort(box) {
  const table = box.querySelector("table");
  const entry = state.getAll("sort").find((value) => value.startsWith(`${box.dataset.id}.`));
  if (entry === table.dataset.sort) return;
  if (!firstOrder.has(table)) firstOrder.set(table, [...table.tBodies[0].rows]);
  let rows = firstOrder.get(table);
  for (const heading of all("th", table)) heading.removeAttribute("aria-sort");
  delete table.dataset.sort;
  const [, column, direction] = entry?.split(".") ?? [];
  const heading = all("th", table)[column];
  if (heading) {
    table.dataset.sort = entry;
    heading.setAttribute("aria-sort", direction);
    rows = sortedRows(rows, heading.cellIndex, direction === "ascending" ? 1 : -1);
  }
  table.tBodies[0].append(...rows);
}

function startSorting() {
  for (const box of all("main .table")) {
    box.querySelector("thead").addEventListener("click", ({ target }) => {
      const heading = target.closest("th");
      const prefix = `${box.dataset.id}.`;
      const next = { null: "ascending", ascending: "descending" }[heading.getAttribute("aria-sort")];
      const others = state.getAll("sort").filter((value) => !value.startsWith(prefix));
      setState({ sort: next ? [...others, `${prefix}${heading.cellIndex}.${next}`] : others });
    });
  }
  onKeys(["sort"], () => all("main .table").forEach(applySort));
}
