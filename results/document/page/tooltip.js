// Tooltips: the lines in `data-tip`, or else the nearest point of a line beside the baseline's.

const tooltip = document.getElementById("tooltip");
const pointLists = new WeakMap();

function pointsOf(series) {
  if (!pointLists.has(series)) {
    const pixels = numbersOf(series.querySelector(".line").getAttribute("d"));
    const [xs, ys] = [series.dataset.x.split("\t"), series.dataset.y.split("\t")];
    const points = xs.map((x, i) => ({ series, x, y: ys[i], left: pixels[2 * i], top: pixels[2 * i + 1] }));
    pointLists.set(series, points);
  }
  return pointLists.get(series);
}

const least = (items, cost) => items.reduce((best, item) => (cost(item) < cost(best) ? item : best));

// From the line itself, so that a steep one is as easy to follow as a flat one.
function distanceFrom(series, x, y) {
  const toSegment = (a, index, points) => {
    const b = points[index + 1] ?? a;
    const [dx, dy] = [b.left - a.left, b.top - a.top];
    const along = ((x - a.left) * dx + (y - a.top) * dy) / (dx * dx + dy * dy || 1);
    const share = Math.max(0, Math.min(1, along));
    return Math.hypot(a.left + share * dx - x, a.top + share * dy - y);
  };
  return Math.min(...pointsOf(series).map(toSegment));
}

function markPoint(point) {
  for (const ring of all(".cursor")) ring.remove();
  for (const series of all(".series.near")) series.classList.remove("near");
  if (!point) return;
  const ring = document.createElementNS(point.series.namespaceURI, "circle");
  for (const [name, value] of Object.entries({ class: "cursor ring", cx: point.left, cy: point.top, r: 3.5 })) {
    ring.setAttribute(name, value);
  }
  point.series.classList.add("near");
  point.series.append(ring);
}

function lineTip(lines, event) {
  const every = all(".series", lines);
  if (every.length === 0) return [];
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(every[0].getScreenCTM().inverse());
  const distances = new Map(every.map((series) => [series, distanceFrom(series, x, y)]));
  const nearestAcross = (series, left) => least(pointsOf(series), (point) => Math.abs(point.left - left));
  const point = nearestAcross(least(every, (series) => distances.get(series)), x);
  markPoint(point);
  const nameOf = ({ dataset }) => [dataset.subject, dataset.detail].filter(Boolean).join(", ");
  const { xName, yName } = lines.dataset;
  const tip = [nameOf(point.series), `${xName}: ${point.x}`, `${yName}: ${point.y}`];
  const baseline = lines.querySelector(".baseline");
  if (!baseline || point.series.matches(".baseline")) return tip;
  const base = nearestAcross(baseline, point.left);
  return [...tip, `${nameOf(baseline)}: ${base.y}${base.x === point.x ? "" : ` (${xName}: ${base.x})`}`];
}

function showTip(event) {
  markPoint(null);
  const holder = event.target.closest("[data-tip]");
  const lines = event.target.closest(".chart")?.querySelector(".lines");
  const tip = holder ? holder.dataset.tip.split("\t") : lines ? lineTip(lines, event) : [];
  tooltip.hidePopover(); // showing it anew puts it above an open dialog
  if (tip.length === 0) return;
  const row = (text) => Object.assign(document.createElement("div"), { textContent: text });
  tooltip.replaceChildren(...tip.map(row));
  tooltip.showPopover();
  const within = (start, size, room) => `${Math.max(4, Math.min(start + 14, room - size - 4))}px`;
  tooltip.style.left = within(event.clientX, tooltip.offsetWidth, document.documentElement.clientWidth);
  tooltip.style.top = within(event.clientY, tooltip.offsetHeight, innerHeight);
}

function hideTip() {
  tooltip.hidePopover();
  markPoint(null);
}

function startTooltips() {
  document.body.addEventListener("pointermove", showTip);
  document.body.addEventListener("pointerdown", showTip);
  document.body.addEventListener("pointerleave", ({ pointerType }) => pointerType === "touch" || hideTip());
  addEventListener("scroll", hideTip, { passive: true, capture: true });
}
