// Fits a drawing of charts/ to a width and a filter. Nothing is drawn here: marks only move or go.

const numbersOf = (text) => text.match(/-?[\d.]+/g).map(Number);
const translationOf = (element) => numbersOf(element.getAttribute("transform"));

// The plot stretches. Names and verdicts beside it get the width that their texts need, up to a
// share of the whole.
function stretchOf(svg, width) {
  const [left, right] = numbersOf(svg.dataset.plot);
  const from = [0, left, right, svg.viewBox.baseVal.width];
  const side = (selector, drawn, share) => {
    const widths = all(selector, svg).map((text) => textWidth(text.dataset.forms.split("\t")[0], state.has("mark")));
    return Math.min(widths.length > 0 ? (Math.max(...widths) + 4) * (drawn / (drawn - 10)) : drawn, share * width);
  };
  const to = [0, side(".name", left, 0.33), width - side(".verdict", from[3] - right, width > 600 ? 0.42 : 0.28), width];
  return (x) => {
    const piece = x < left ? 0 : x <= right ? 1 : 2;
    const share = (x - from[piece]) / (from[piece + 1] - from[piece]);
    return Math.round(10 * (to[piece] + share * (to[piece + 1] - to[piece]))) / 10;
  };
}

function moveMarks(svg, stretch) {
  for (const mark of svg.querySelectorAll("[x], [cx]")) {
    const name = mark.hasAttribute("x") ? "x" : "cx";
    if (mark.closest(".key") || mark.hasAttribute("transform")) continue;
    const x = Number(mark.getAttribute(name));
    mark.setAttribute(name, stretch(x));
    if (mark.tagName === "rect") {
      mark.setAttribute("width", stretch(x + Number(mark.getAttribute("width"))) - stretch(x));
    }
  }
  for (const path of svg.querySelectorAll("path")) {
    const move = (_, command, x) => command + stretch(Number(x));
    path.setAttribute("d", path.getAttribute("d").replace(/([ML])(-?[\d.]+)/g, move));
  }
}

// These two return by how much the drawing has grown.

function restackRows(stack) {
  const rows = all(".row", stack);
  const pitch = Number(stack.dataset.pitch);
  rows.forEach((row, index) => row.setAttribute("transform", `translate(0 ${index * pitch})`));
  const backdrop = stack.querySelector(".backdrop");
  const [, before] = translationOf(backdrop);
  backdrop.setAttribute("transform", `scale(1 ${rows.length * pitch})`);
  return rows.length * pitch - before;
}

function reflowLegend(legend, width, height) {
  const LINE = 18;
  let [x, y] = [0, LINE / 2];
  for (const key of all(".key:not(.faint)", legend)) {
    const size = 30 + widthOf(key.querySelector("text"));
    if (x > 0 && x + size > width) [x, y] = [0, y + LINE];
    key.setAttribute("transform", `translate(${x} ${y})`);
    x += size;
  }
  return translationOf(legend)[1] + y + LINE / 2 - height;
}

// Once the filter leaves few enough lines, the faint ones get colours too.
function colourFaintSeries(svg) {
  const faint = new Set(all(".series.faint", svg).map((series) => series.dataset.subject));
  const colours = Array.from({ length: 10 }, (_, index) => `c${index}`);
  const free = colours.filter((colour) => !svg.querySelector(`.${colour}`));
  if (faint.size > free.length) return;
  const names = [...faint];
  for (const mark of all(".faint", svg)) {
    mark.classList.replace("faint", free[names.indexOf(mark.dataset.subject)]);
  }
  svg.querySelector(".others")?.remove();
}

// A copy of `source`, with the subjects that `keep` accepts.
function refitted(source, width, keep) {
  const svg = source.cloneNode(true);
  for (const mark of all("[data-subject]", svg)) {
    if (keep(mark.dataset.subject)) continue;
    if (mark.matches(".dot")) svg.querySelector(".guide")?.remove(); // the front of all the dots
    mark.remove();
  }
  const stretch = stretchOf(source, width);
  colourFaintSeries(svg);
  markSubject(svg);
  moveMarks(svg, stretch);
  fitTexts(svg, stretch);
  thinTicks(svg, width);
  placeLabels(svg, stretch(numbersOf(source.dataset.plot)[0]), width);

  let { height } = source.viewBox.baseVal;
  const stack = svg.querySelector(".rows");
  const shift = stack ? restackRows(stack) : 0;
  const legend = svg.querySelector(".legend");
  height += shift;
  if (legend) {
    legend.setAttribute("transform", `translate(0 ${translationOf(legend)[1] + shift})`);
    height += reflowLegend(legend, width, height);
  }
  resize(svg, 0, 0, width, height);
  return svg;
}

function resize(svg, left, top, width, height) {
  svg.setAttribute("width", width);
  svg.setAttribute("height", height);
  svg.setAttribute("viewBox", `${left} ${top} ${width} ${height}`);
}
