// Keeps the texts of a refitted drawing clear of each other, by their true widths.

const ruler = document.createElement("canvas").getContext("2d");
const textWidths = new Map();

function textWidth(text, strong = false) {
  const key = `${strong} ${text}`;
  if (!textWidths.has(key)) {
    ruler.font = `${strong ? 600 : 400} 12px system-ui, sans-serif`;
    textWidths.set(key, ruler.measureText(text).width);
  }
  return textWidths.get(key);
}

const widthOf = (element, text = element.textContent) =>
  textWidth(text, element.matches(".strong, .marked text"));

// The first of each text's forms that has room, or else the last with its middle cut out.
function fitTexts(svg, stretch) {
  for (const element of all("[data-room]", svg)) {
    const [left, right] = numbersOf(element.dataset.room).map(stretch);
    const fits = (text) => widthOf(element, text) <= right - left - 2;
    const forms = element.dataset.forms.split("\t");
    let text = forms.find(fits);
    const letters = [...forms.at(-1)];
    for (let kept = Math.min(letters.length, 80) - 1; text === undefined; --kept) {
      const tail = Math.floor(kept / 3);
      const cut = [...letters.slice(0, kept - tail), "…", ...letters.slice(letters.length - tail)];
      if (kept <= 0 || fits(cut.join(""))) text = kept <= 0 ? letters[0] ?? "" : cut.join("");
    }
    element.textContent = text;
  }
}

const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

function thinTicks(svg, width) {
  const taken = [];
  for (const tick of all(".tick", svg)) {
    const [x, half] = [Number(tick.getAttribute("x")), widthOf(tick) / 2];
    const box = { left: x - half - 3, right: x + half + 3, top: 0, bottom: 1 };
    if (x + half > width || taken.some((other) => overlap(box, other))) tick.remove();
    else taken.push(box);
  }
}

// The baseline's name and a highlighted one go first, and may cover other dots.
function placeLabels(svg, left, right) {
  const crowded = all(".dot", svg).length > 20; // then only a name right beside its dot is clear
  const taken = [];
  const take = (x, y, width) => {
    const box = { left: x, right: x + width, top: y - 10, bottom: y + 2 };
    const free = box.left >= left && box.right <= right && !taken.some((other) => overlap(box, other));
    if (free) taken.push(box);
    return free;
  };
  const put = (label, spot) => {
    if (!spot) return label.remove();
    label.setAttribute("dx", spot[0]);
    label.setAttribute("dy", spot[1]);
    label.removeAttribute("display");
  };
  const place = (label) => {
    const [x, y] = ["x", "y"].map((name) => Number(label.getAttribute(name)));
    const width = widthOf(label);
    const beside = [[9, 0], [-9 - width, 0]];
    const around = [-12, 14].flatMap((dy) => [-width / 2, -4, 4 - width].map((dx) => [dx, dy]));
    const spots = crowded && !label.matches(".strong, .marked text") ? beside : [...beside, ...around];
    put(label, spots.find(([dx, dy]) => take(x + dx, y + dy, width)));
  };
  // A flag goes down a row at a time, with its dot and the top of its line.
  const placeFlag = (label) => {
    const [x, y] = ["x", "y"].map((name) => Number(label.getAttribute(name)));
    const width = widthOf(label);
    const spots = [7, -7 - width].flatMap((dx) => [0, 14, 28, 42].map((dy) => [dx, dy]));
    const spot = spots.find(([dx, dy]) => take(Math.min(x + dx, x - 3), y + dy, width + 10));
    const top = y - 4 + (spot?.[1] ?? 0);
    const line = label.parentNode.querySelector(".dashed");
    line.setAttribute("d", line.getAttribute("d").replace(/ [\d.]+L/, ` ${top}L`));
    label.parentNode.querySelector("circle").setAttribute("cy", top);
    put(label, spot);
  };
  all(".flag .label", svg).forEach(placeFlag);
  all(":is(.baseline, .marked) > .label", svg).forEach(place);
  for (const dot of all(".dot circle", svg)) {
    const [x, y] = ["cx", "cy"].map((name) => Number(dot.getAttribute(name)));
    taken.push({ left: x - 4, right: x + 4, top: y - 4, bottom: y + 4 });
  }
  all(":not(.baseline, .marked, .flag) > .label", svg).forEach(place);
}
