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
  textWidth(text, element.classList.contains("strong"));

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

// The baseline's name goes first, and may cover other dots.
function placeLabels(svg, left, right) {
  const crowded = all(".dot", svg).length > 20; // then only a name right beside its dot is clear
  const taken = [];
  const place = (label) => {
    const [x, y] = ["x", "y"].map((name) => Number(label.getAttribute(name)));
    const width = widthOf(label);
    const beside = [[9, 0], [-9 - width, 0]];
    const around = [-12, 14].flatMap((dy) => [-width / 2, -4, 4 - width].map((dx) => [dx, dy]));
    for (const [dx, dy] of crowded && !label.matches(".strong") ? beside : [...beside, ...around]) {
      const box = { left: x + dx, right: x + dx + width, top: y + dy - 10, bottom: y + dy + 2 };
      if (box.left < left || box.right > right || taken.some((other) => overlap(box, other))) continue;
      taken.push(box);
      label.setAttribute("dx", dx);
      label.setAttribute("dy", dy);
      label.removeAttribute("display");
      return;
    }
    label.remove();
  };
  all(".baseline .label", svg).forEach(place);
  for (const dot of all(".dot circle", svg)) {
    const [x, y] = ["cx", "cy"].map((name) => Number(dot.getAttribute(name)));
    taken.push({ left: x - 4, right: x + 4, top: y - 4, bottom: y + 4 });
  }
  all(":not(.baseline) > .label", svg).forEach(place);
}
