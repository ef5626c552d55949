// Keeps each figure fitted to its box and to the filter. Those in view go first, and the rest one
// at a time, so that the page answers meanwhile.

const sources = new WeakMap(); // each figure's drawing as it came
const staleFigures = new Set();
let figureTimer;

const fittingFigures = (root) => all("figure:not(.fixed)", root);

function drawingOf(figure, width, keep = () => true) {
  if (!sources.has(figure)) sources.set(figure, figure.querySelector(".chart"));
  const source = sources.get(figure);
  if (figure.matches(".fixed")) return source.cloneNode(true);
  const scope = scopeOf(figure);
  const filtered = !figure.closest("dialog");
  return refitted(source, width, (name) => keep(name) && (!filtered || isShown(scope, name)));
}

// A figure that is out of sight stays stale until it is unfolded.
function drawFigure(figure) {
  const box = figure.querySelector(".drawing");
  box.replaceChildren(drawingOf(figure, box.clientWidth));
  staleFigures.delete(figure);
}

function drawStaleFigures() {
  clearTimeout(figureTimer);
  const waiting = [...staleFigures].filter((figure) => figure.checkVisibility() && figure.clientWidth > 0);
  const inView = waiting.filter((figure) => {
    const { top, bottom } = figure.getBoundingClientRect();
    return bottom > 0 && top < innerHeight;
  });
  inView.forEach(drawFigure);
  const next = waiting.find((figure) => staleFigures.has(figure));
  document.body.dataset.charts = next ? "drawing" : "drawn";
  if (!next) return;
  figureTimer = setTimeout(() => {
    drawFigure(next);
    drawStaleFigures();
  });
}

function redrawFigures(root = document) {
  for (const figure of fittingFigures(root)) staleFigures.add(figure);
  drawStaleFigures();
}

function startFigures() {
  let width = document.body.clientWidth;
  addEventListener("resize", () => {
    if (width === document.body.clientWidth) return;
    width = document.body.clientWidth;
    redrawFigures();
  });
  redrawFigures();
}
