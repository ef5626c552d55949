// One filter for tables and charts: both ask `isShown`.

const subjects = JSON.parse(document.getElementById("subjects").textContent);
const filterForm = document.getElementById("filters");
const filterKeys = [...new Set(all("#filters input").map((input) => input.name))];
const shownNames = new Map(); // by scope; the scope "" has those that any scope shows

const scopeOf = (element) => element.closest("[data-scope]")?.dataset.scope ?? "";
const isShown = (scope, name) => shownNames.get(scope)?.has(name) ?? true;

// A term is part of a name, or the whole of a tag or an alias. In quotes it is a whole name.
function matchesTerm(subject, term) {
  const name = subject.name.toLowerCase();
  if (/^".*"$/.test(term)) return name === term.slice(1, -1);
  if (state.has("exact")) return name === term;
  const words = [...Object.values(subject.tags), ...subject.aliases];
  return name.includes(term) || words.some((word) => word.toLowerCase() === term);
}

function matchesFilter(subject) {
  const text = (state.get("q") ?? "").trim().toLowerCase();
  const terms = [text, ...text.split(",").map((term) => term.trim())].filter(Boolean);
  const fits = ([facet, tag]) => !state.has(facet) || state.has(facet, tag);
  return (
    (terms.length === 0 || terms.some((term) => matchesTerm(subject, term))) &&
    Object.entries(subject.tags).every(fits)
  );
}

function showFilterInForm() {
  for (const input of all("input", filterForm)) {
    if (input.type === "checkbox") input.checked = state.has(input.name, input.value);
    else if (input.value !== (state.get(input.name) ?? "")) input.value = state.get(input.name) ?? "";
  }
}

function filterTable(box, pinned, message) {
  const rows = all("tr[data-subject]", box);
  const scope = scopeOf(box);
  for (const row of rows) row.hidden = !isShown(scope, row.dataset.subject);
  const others = rows.filter((row) => !pinned.has(row.dataset.subject));
  const empty = box.querySelector(".empty");
  empty.hidden = others.length === 0 || others.some((row) => !row.hidden);
  empty.textContent = message;
}

function applyFilter() {
  const namesOf = (list) => new Set(list.map((subject) => subject.name));
  const shown = subjects.filter((subject) => subject.pinned || matchesFilter(subject));
  for (const scope of new Set(subjects.map((subject) => subject.scope))) {
    shownNames.set(scope, namesOf(shown.filter((subject) => subject.scope === scope)));
  }
  shownNames.set("", namesOf(shown));

  const pinned = namesOf(subjects.filter((subject) => subject.pinned));
  const count = namesOf(shown).size - pinned.size;
  const total = namesOf(subjects).size - pinned.size;
  const { noun } = filterForm.dataset;
  const active = filterKeys.some((key) => state.has(key));
  const status = count === 0 ? `No ${noun} matches` : `${count} of ${total} ${noun}s`;
  filterForm.querySelector("output").value = active ? status : "";
  filterForm.querySelector("button").hidden = !active;
  showFilterInForm();
  for (const box of all("main .table")) filterTable(box, pinned, `No ${noun} here matches the filter.`);
  for (const figure of all("figure[data-subject]")) figure.hidden = !isShown("", figure.dataset.subject);
  redrawFigures();
}

function startFilter() {
  if (!filterForm) return;
  const store = (data) =>
    setState(Object.fromEntries(filterKeys.map((key) => [key, data.getAll(key).filter(Boolean)])));
  filterForm.addEventListener("input", () => store(new FormData(filterForm)));
  filterForm.addEventListener("reset", () => store(new FormData()));
  filterForm.addEventListener("submit", (event) => event.preventDefault());
  onKeys(filterKeys, applyFilter);
}
