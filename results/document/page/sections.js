// Folds sections, jumps to them, and keeps the headings of long tables and charts in view.

function followScroll() {
  const edge = Math.max(0, document.getElementById("toolbar").getBoundingClientRect().bottom);
  // `position: sticky` works neither in SVG nor inside a box that scrolls sideways.
  const headers = all("main thead, main .header").filter((header) => header.checkVisibility());
  const shifts = headers.map((header) => {
    const { top, height } = header.parentElement.getBoundingClientRect();
    const room = height - 2 * header.getBoundingClientRect().height;
    return Math.max(0, Math.min(edge - top, room));
  });
  headers.forEach((header, index) => {
    header.style.translate = shifts[index] ? `0 ${shifts[index]}px` : "";
  });
}

function startSections() {
  const sections = all("main details");
  const openAtFirst = new Set(sections.filter((section) => section.open));
  const store = () => {
    const toggled = sections.filter((section) => section.open !== openAtFirst.has(section));
    setState({ toggled: toggled.map((section) => section.id) });
  };
  onKeys(["toggled"], () => {
    for (const section of sections) {
      section.open = openAtFirst.has(section) !== state.has("toggled", section.id);
    }
    drawStaleFigures();
  });
  for (const section of sections) {
    section.querySelector("summary").addEventListener("click", (event) => {
      event.preventDefault();
      section.open = !section.open;
      store();
    });
    section.addEventListener("toggle", drawStaleFigures); // a search of the page unfolds too
  }
  for (const link of all("#toolbar nav a")) {
    link.addEventListener("click", (event) => {
      event.preventDefault();
      const section = document.querySelector(link.getAttribute("href"));
      section.open = true;
      store();
      section.scrollIntoView();
    });
  }
  addEventListener("scroll", followScroll, { passive: true });
}
