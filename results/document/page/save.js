// Saves a chart as SVG or PNG, a table as CSV or LaTeX, and a listing as its file: each as the
// filter and the sorting have it now.

// A figure is saved as wide as it is shown, and so with the same texts, unless that is narrower.
const leastWidth = (figure) => (figure.matches(".half") ? 480 : 856);
const savedWidth = (figure) => Math.max(leastWidth(figure), figure.querySelector(".drawing").clientWidth);

function wrapped(text, width, strong) {
  const lines = [];
  for (const word of text.match(/\s*\S{1,16}/gu) ?? []) {
    if (lines.length > 0 && textWidth(lines.at(-1) + word, strong) <= width) lines[lines.length - 1] += word;
    else lines.push(word.trim());
  }
  return lines.map((line) => ({ line, strong }));
}

// In light colours, under its title, its caption and what the filter leaves out.
function chartFile(figure) {
  const [PADDING, LINE] = [12, 16];
  const svg = drawingOf(figure, savedWidth(figure));
  const { width, height } = svg.viewBox.baseVal;
  const add = (tag, attributes, textContent) => {
    const element = Object.assign(document.createElementNS(svg.namespaceURI, tag), { textContent });
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    svg.prepend(element);
  };
  const filtered = figure.matches(".fixed, [data-subject], dialog *") ? "" : (filterNote?.textContent ?? "");
  const caption = `${figure.querySelector("figcaption > span").textContent} ${filtered}`;
  const heading = [...wrapped(titleOf(figure), width, true), ...wrapped(caption, width, false)];
  const top = -PADDING - LINE * heading.length - 6;
  heading.toReversed().forEach(({ line, strong }, index) => {
    add("text", { class: `heading ${strong ? "strong" : "muted"}`, y: -10 - LINE * index }, line);
  });
  const box = { x: -PADDING, y: top, width: width + 2 * PADDING, height: height - top + PADDING };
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

// A column of numbers gives their full values, spreads and bounds, and then their text.
function csvOf(box) {
  const rows = all("tbody tr:not([hidden])", box);
  const columns = all("th", box).flatMap((heading, index) => {
    const title = heading.textContent;
    const text = (row) => csvText(row.cells[index].textContent);
    const number = (part) => (row) => row.cells[index].dataset[part]?.replace("null", "") ?? "";
    if (!heading.matches(".number") || !rows.some(number("order"))) return [{ title, text }];
    const name = title.replace(" [95%]", "");
    const parts = ["sd", "low", "high"].filter((part) => rows.some(number(part)));
    const plain = rows.every((row) => /^[-+\d.]*$/.test(row.cells[index].textContent));
    return [
      { title: name, text: number("order") },
      ...parts.map((part) => ({ title: `${name} ${part}`, text: number(part) })),
      ...(plain ? [] : [{ title: `${title} as shown`, text }]),
    ];
  });
  const used = new Set();
  const header = columns.map(({ title }) => {
    let unique = title;
    for (let count = 2; used.has(unique); ++count) unique = `${title} (${count})`;
    used.add(unique);
    return csvText(unique);
  });
  return [header, ...rows.map((row) => columns.map(({ text }) => text(row)))].join("\n") + "\n";
}

// Joins the pieces of results/document/latex.h.
function latexOf(box) {
  const table = box.querySelector("table");
  const { opening, panels, foot, nextFloat, maxLines, ending } = JSON.parse(box.querySelector("script").textContent);
  const every = firstOrder.get(table) ?? [...table.tBodies[0].rows];
  const places = all("tbody tr:not([hidden])", box).map((row) => every.indexOf(row));
  let [out, used] = [opening, 0];
  for (const { head, headLines, rows, rowLines } of places.length > 0 ? panels : []) {
    const whole = places.reduce((sum, place) => sum + rowLines[place], headLines);
    for (const [i, place] of places.entries()) {
      const full = used > 0 && used + (i === 0 ? whole : rowLines[place]) > maxLines;
      if (full) out += (i === 0 ? "" : foot) + nextFloat;
      if (full || i === 0) out += head;
      used = (full ? 0 : used) + (full || i === 0 ? headLines : 0) + rowLines[place];
      out += rows[place];
    }
    out += foot;
  }
  const filtered = `{\\raggedright Only ${places.length} of the table's ${every.length} rows are shown.\\par}\n`;
  return out + (places.length < every.length ? filtered : "") + ending;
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
