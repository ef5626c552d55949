// Sorts and filters the tables, and draws the charts of charts.js.
"use strict";

function sortBy(header) {
  const table = header.closest("table");
  const ascending = header.getAttribute("aria-sort") !== "ascending";
  for (const other of table.tHead.rows[0].cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", ascending ? "ascending" : "descending");

  const body = table.tBodies[0];
  const rows = [...body.rows];
  const cell = (row) => row.cells[header.cellIndex];
  const numeric = rows.some((row) => "order" in cell(row).dataset);
  const key = (row) => (numeric ? Number(cell(row).dataset.order) : cell(row).textContent);
  const isBlank = (row) => Number.isNaN(key(row)) || key(row) === "";
  const compare = (a, b) => (numeric ? a - b : a.localeCompare(b, "en", { numeric: true }));
  const filled = rows.filter((row) => !isBlank(row));
  filled.sort((a, b) => (ascending ? 1 : -1) * compare(key(a), key(b)));
  body.append(...filled, ...rows.filter(isBlank));
}

// Whether a text holds any of the filter's terms.
function currentFilter() {
  const value = document.getElementById("filter").value.toLowerCase();
  const terms = value.split(",").map((term) => term.trim()).filter(Boolean);
  return (text) => terms.length === 0 || terms.some((term) => text.toLowerCase().includes(term));
}

function filterRows() {
  const matches = currentFilter();
  for (const row of document.querySelectorAll("tbody tr")) row.hidden = !matches(row.textContent);
}

function currentTheme() {
  const style = getComputedStyle(document.documentElement);
  const names = ["page", "ink", "muted", "line", "wash", "good", "bad", "accent"];
  return Object.fromEntries(names.map((name) => [name, style.getPropertyValue(`--${name}`).trim()]));
}

// A chart keeps its baseline, and keeps every variant if the filter names none of them.
function filtered(data) {
  const matches = currentFilter();
  if (!data.rows?.some((row) => row.variant !== undefined && matches(row.variant))) return data;
  const rows = data.rows.filter((row) => row.variant === data.baseline || matches(row.variant));
  return { ...data, rows };
}

const views = new Map();

async function draw(figure, theme) {
  const data = filtered(JSON.parse(figure.querySelector("script").textContent));
  const width = Math.max(figure.clientWidth, 640);
  const spec = charts[figure.dataset.kind](data, theme, width);
  const compiled = vegaLite.compile(spec, { config: chartConfig(theme) }).spec;
  views.get(figure)?.finalize();
  const container = figure.querySelector(".chart");
  const view = new vega.View(vega.parse(compiled), { renderer: "svg", container, hover: true });
  views.set(figure, view);
  await view.runAsync();
}

let latestDrawing = 0;

// One at a time, so that the page answers meanwhile. A later call takes over from an earlier one.
async function drawAll() {
  const drawing = ++latestDrawing;
  document.body.dataset.charts = "drawing";
  const theme = currentTheme();
  for (const figure of document.querySelectorAll("figure")) {
    await new Promise((resume) => setTimeout(resume));
    if (drawing !== latestDrawing) return;
    await draw(figure, theme).catch(console.error);
  }
  if (drawing === latestDrawing) document.body.dataset.charts = "drawn";
}

for (const header of document.querySelectorAll("th")) {
  header.addEventListener("click", () => sortBy(header));
}
document.getElementById("filter").addEventListener("input", () => {
  filterRows();
  drawAll();
});
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawAll);
drawAll();
