// Makes one subject stand out in every chart, while the others stay in view.

function markSubject(svg) {
  const marks = all("[data-subject]", svg).filter((mark) => state.has("mark", mark.dataset.subject));
  svg.classList.toggle("focused", marks.length > 0);
  for (const mark of marks) {
    mark.classList.add("marked");
    mark.classList.replace("faint", "c9");
    if (mark.matches(".series, .dot")) mark.parentNode.append(mark);
  }
}

function startHighlight() {
  const menu = document.getElementById("highlight");
  if (!menu || !document.querySelector("main .key[data-subject]")) return;
  const drawn = new Set(all("main :is(.series, .dot)").map((mark) => mark.dataset.subject));
  const names = [...drawn].sort(new Intl.Collator("en", { numeric: true }).compare);
  menu.append(new Option(`Highlight no ${filterForm.dataset.noun}`, ""), ...names.map((name) => new Option(name, name)));
  menu.hidden = false;
  menu.addEventListener("input", (event) => {
    event.stopPropagation();
    setState({ mark: [menu.value].filter(Boolean) });
  });
  document.querySelector("main").addEventListener("click", ({ target }) => {
    const name = target.closest(".key")?.dataset.subject;
    if (name) setState({ mark: state.has("mark", name) ? [] : [name] });
  });
  onKeys(["mark"], () => {
    for (const option of menu.options) option.selected = option.defaultSelected = state.has("mark", option.value);
    redrawFigures();
  });
}
