// One filter for tables and charts: both ask `isShown`.

const subjects = JSON.parse(document.getElementById("subjects").textContent);
const filterForm = document.getElementById("filters");
const filterKeys = [...new Set(all("#filters input").map((input) => input.name))];
const facets = filterKeys.filter((key) => key !== "q" && key !== "exact");
const keywords = new Set(JSON.parse(document.getElementById("keywords").textContent).map((word) => word.toLowerCase()));
const filterNote = document.getElementById("filter-note");
const shownNames = new Map(); // by scope; the scope "" has those that any scope shows

const scopeOf = (element) => element.closest("[data-scope]")?.dataset.scope ?? "";
const isShown = (scope, name) => shownNames.get(scope)?.has(name) ?? true;

// A term is part of a name, the whole of a tag, or the start of an alias. In quotes it is a whole
// name. A commit is found by its short hash and by its long one.
function matchesTerm(subject, term) {
  const name = subject.name.toLowerCase();
  const aliases = subject.aliases.map((alias) => alias.toLowerCase());
  if (keywords.has(term)) return aliases.includes(term);
  if (/^".*"$/.test(term)) return name === term.slice(1, -1);
  if (state.has("exact")) return name === term;
  return (
    name.includes(term) ||
    subject.tags.some(([, tag]) => tag === term) ||
    aliases.some((alias) => alias.startsWith(term) || (/^[0-9a-f]{7,}$/.test(alias) && term.startsWith(alias)))
  );
}

function matchesFilter(subject) {
  const text = (state.get("q") ?? "").trim().toLowerCase();
  const terms = [text, ...text.split(",").map((term) => term.trim())].filter(Boolean);
  const fits = (facet) => !state.has(facet) || subject.tags.some(([of, tag]) => of === facet && state.has(facet, tag));
  return (terms.length === 0 || terms.some((term) => matchesTerm(subject, term))) && facets.every(fits);
}

// For what leaves the screen, where the filter's own controls do not show.
function describeFilter(status) {
  const titleOf = (key) => ({ q: state.has("exact") ? "exact name" : "name" })[key] ?? key;
  const asked = ["q", ...facets].filter((key) => state.has(key));
  const parts = asked.map((key) => `${titleOf(key)}: ${state.getAll(key).join(" or ")}`);
  filterNote.hidden = parts.length === 0;
  filterNote.textContent = filterNote.hidden ? "" : `Filtered by ${parts.join("; ")}. ${status}.`;
}

function showFilterInForm() {
  for (const input of all("input", filterForm)) {
    if (input.type === "checkbox") input.checked = state.has(input.name, input.value);
    else if (input.value !== (state.get(input.name) ?? "")) input.value = state.get(input.name) ?? "";
  }
}

function filterTable(box, pinned, message) {
  const rows = all("tr[data-subject]", box);
  for (const row of rows) row.hidden = !isShown(scopeOf(row), row.dataset.subject);
  const others = rows.filter((row) => !pinned.has(row.dataset.subject));
  const empty = box.querySelector(".empty");
  empty.hidden = others.length === 0 || others.some((row) => !row.hidden);
  empty.textContent = message;
}

function applyFilter() {
  const namesOf = (list) => new Set(list.map((subject) => subject.name));
  const shown = subjects.filter((subject) => subject.pinned || matchesFilter(subject));
  for (const { scope } of subjects) shownNames.set(scope, new Set());
  for (const { scope, name } of shown) shownNames.get(scope).add(name);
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
  describeFilter(status);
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
