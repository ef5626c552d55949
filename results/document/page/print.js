// Lays the page out for paper: every section open, tables scaled to fit, and long charts cut
// between their rows, each piece under its own header.

const MAX_ROWS_IN_A_PIECE = 25; // two fit a sheet, and one fits under the answer

// It is drawn wider than the paper and scaled down, so that it keeps its numbers.
function drawForPaper(figure, width) {
  const whole = drawingOf(figure, width);
  const names = all(".row", whole).map((row) => row.dataset.subject);
  const pieces = [];
  const rows = Math.ceil(names.length / Math.ceil(names.length / MAX_ROWS_IN_A_PIECE));
  for (let first = 0; first < names.length; first += rows) {
    const piece = new Set(names.slice(first, first + rows));
    pieces.push(drawingOf(figure, width, (name) => piece.has(name)));
  }
  figure.querySelector(".drawing").replaceChildren(...(pieces.length > 1 ? pieces : [whole]));
}

function startPrinting() {
  let folded = [];
  addEventListener("beforeprint", () => {
    hideTip();
    folded = all("details:not([open])");
    for (const section of folded) section.open = true;
    const figures = fittingFigures(document.querySelector("main")).filter((figure) => !figure.hidden);
    const widths = figures.map((figure) => (figure.querySelector(".cell") ? savedWidth : leastWidth)(figure));
    document.body.classList.add("printing");
    for (const header of all("thead")) header.style.translate = "";
    const tables = all("main table");
    const scales = tables.map((table) => table.parentElement.clientWidth / (table.offsetWidth + 4));
    tables.forEach((table, index) => (table.style.zoom = Math.min(1, scales[index])));
    staleFigures.clear();
    figures.forEach((figure, index) => drawForPaper(figure, widths[index]));
  });
  addEventListener("afterprint", () => {
    document.body.classList.remove("printing");
    for (const section of folded) section.open = false;
    for (const table of all("main table")) table.style.zoom = "";
    redrawFigures();
  });
}
