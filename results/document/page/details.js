// A click on a row or a mark opens its subject's details, with a tab for each of its scopes.

const dialog = document.querySelector("dialog");

const detailsOf = (subject) => document.getElementById(`details-${subjects.indexOf(subject)}`);
const subjectsNamed = (name) => subjects.filter((subject) => subject.name === name && detailsOf(subject));

function scopeTab({ scope }, current) {
  const tab = Object.assign(document.createElement("button"), { textContent: scope });
  tab.ariaPressed = scope === current.scope;
  tab.addEventListener("click", () => setState({ in: [scope] }));
  return tab;
}

function showDetails() {
  const named = subjectsNamed(state.get("of"));
  const subject = named.find(({ scope }) => scope === state.get("in")) ?? named[0];
  for (const figure of all("figure", dialog)) staleFigures.delete(figure);
  if (!subject) return dialog.close();
  dialog.querySelector("h2").textContent = subject.name;
  dialog.querySelector("nav").replaceChildren(...named.map((other) => scopeTab(other, subject)));
  // The program wrote this markup, with every name escaped.
  dialog.querySelector(".details").innerHTML = detailsOf(subject).textContent;
  hideTip();
  if (!dialog.open) dialog.showModal();
  redrawFigures(dialog);
}

// A finger cannot hover, so its tap on a curve or a dot asks for the value.
function openDetails({ target, pointerType }) {
  const marks = pointerType === "touch" ? "tr, .row" : "tr, .row, .dot, .series";
  const name = target.closest(marks)?.dataset.subject;
  if (subjectsNamed(name).length > 0) setState({ of: [name], in: [scopeOf(target)].filter(Boolean) }, true);
}

function startDetails() {
  if (!document.querySelector("script[id^=details-]")) return;
  const main = document.querySelector("main");
  main.classList.add("has-details");
  for (const row of all("tr[data-subject]", main)) row.tabIndex = 0;
  main.addEventListener("click", (event) => {
    if (getSelection().isCollapsed) openDetails(event);
  });
  main.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !event.target.matches("tr")) return;
    event.preventDefault();
    openDetails(event);
  });
  dialog.addEventListener("click", ({ target, offsetX }) => {
    if (target === dialog && offsetX < 0) dialog.close(); // on the page behind it
  });
  dialog.addEventListener("close", () => {
    if (dialog.open || !state.has("of")) return;
    if (history.state?.aStep) history.back();
    else setState({ of: [], in: [] });
  });
  onKeys(["of", "in"], showDetails);
}
