// Saves a chart as SVG or PNG, a table as CSV or LaTeX, and a listing as its file: each as the
// filter and the sorting have it now.

const SAVED_WIDTH = 856;

// In light colours, under its title.
function chartFile(figure) {
  const PADDING = 12;
  const svg = drawingOf(figure, figure.matches(".half") ? 0.7 * SAVED_WIDTH : SAVED_WIDTH);
  const { width, height } = svg.viewBox.baseVal;
  const add = (tag, attributes, textContent) => {
    const element = Object.assign(document.createElementNS(svg.namespaceURI, tag), { textContent });
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    svg.prepend(element);
  };
  const box = { x: -PADDING, y: -3 * PADDING, width: width + 2 * PADDING, height: height + 4 * PADDING };
  add("text", { class: "strong", y: -PADDING }, titleOf(figure));
  add("rect", { class: "paper", ...box });
  add("style", {}, document.getElementById("chart-style").textContent);
  resize(svg, ...Object.values(box));
  return new XMLSerializer().serializeToString(svg);
}

async function pngOf(svgText) {
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(svgText)}`;
  await image.decode();
  const scale = Math.min(3, 16000 / image.height);
  const canvas = new OffscreenCanvas(scale * image.width, scale * image.height);
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob();
}

// A spreadsheet would run text that starts like a formula; an apostrophe keeps it text.
const csvText = (text) => `"${text.replace(/^\s*[=+\-@]/, "'$&").replaceAll('"', '""')}"`;

// A column of numbers gives their full values, and then their text with its spread or interval.
function csvOf(box) {
  const rows = all("tbody tr:not([hidden])", box);
  const columns = all("th", box).flatMap((heading, index) => {
    const title = heading.textContent;
    const text = (row) => csvText(row.cells[index].textContent);
    const value = (row) => row.cells[index].dataset.order?.replace("null", "") ?? "";
    if (!heading.matches(".number") || !rows.some(value)) return [{ title, text }];
    const plain = rows.every((row) => /^[-+\d.]*$/.test(row.cells[index].textContent));
    return [{ title, text: value }, ...(plain ? [] : [{ title: `${title} as shown`, text }])];
  });
  const header = columns.map(({ title }) => csvText(title));
  return [header, ...rows.map((row) => columns.map(({ text }) => text(row)))].join("\n") + "\n";
}

function latexOf(box) {
  const table = box.querySelector("table");
  const lines = JSON.parse(box.querySelector("script").textContent);
  const order = firstOrder.get(table) ?? [...table.tBodies[0].rows];
  const rows = all("tbody tr:not([hidden])", box).map((row) => lines[1 + order.indexOf(row)]);
  return ["% Needs the package booktabs.", lines[0], ...rows, lines.at(-1), ""].join("\n");
}

function titleOf(element) {
  const section = element.closest("details, dialog").querySelector("h2, h3").textContent;
  const own = element.closest("figure")?.querySelector("b").textContent ?? section;
  const scope = element.closest("dialog") ? state.get("in") : scopeOf(element);
  return scope && !own.includes(scope) ? `${scope}: ${own}` : own;
}

async function save(button) {
  const box = button.closest("figure, .table, .listing");
  const stem = titleOf(box).toLowerCase().match(/[\p{L}\d]+/gu)?.join("-").slice(0, 80) ?? "report";
  const formats = {
    SVG: () => [`${stem}.svg`, chartFile(box)],
    PNG: async () => [`${stem}.png`, await pngOf(chartFile(box))],
    CSV: () => [`${stem}.csv`, csvOf(box)],
    LaTeX: () => [`${stem}.tex`, latexOf(box)],
  };
  const listing = () => [button.dataset.save, box.querySelector("pre").textContent];
  const [download, content] = await (formats[button.dataset.save] ?? listing)();
  const href = URL.createObjectURL(new Blob([content]));
  Object.assign(document.createElement("a"), { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

function startSaving() {
  document.body.addEventListener("click", ({ target }) => {
    if (target.matches("[data-save]")) save(target);
  });
}
