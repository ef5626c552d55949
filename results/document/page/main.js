// The files of this folder are joined into one module, which ends by calling `start`.

function all(selector, root = document) {
  return [...root.querySelectorAll(selector)];
}

function start() {
  startSections();
  startFilter();
  startSorting();
  startDetails();
  startHighlight();
  startTooltips();
  startSaving();
  startPrinting();
  loadState();
  startFigures();
  addEventListener("hashchange", loadState);
}
