// All that a reader chooses lives in the URL's fragment, so Back and a shared link restore it:
//   q, exact and each facet   the filter
//   sort                      SECTION.COLUMN.ascending or .descending, for each sorted table
//   toggled                   sections that are not folded as the page has them
//   mark                      the subject that stands out in every chart
//   of, in                    the subject whose details are open, and its scope

const state = new URLSearchParams();
const stateListeners = [];

function onState(listener) {
  stateListeners.push(listener);
}

function replaceValues(values) {
  for (const [key, list] of Object.entries(values)) {
    state.delete(key);
    for (const value of list) state.append(key, value);
  }
}

// `values` has a list for each key that changes. Back undoes a change that is `aStep`.
function setState(values, aStep = false) {
  replaceValues(values);
  // A notebook shows the page in a frame that has no URL of its own.
  if (location.protocol !== "about:") {
    if (aStep) history.pushState({ aStep }, "", `#${state}`);
    else history.replaceState(history.state, "", `#${state}`);
  }
  for (const listener of stateListeners) listener();
}

function loadState() {
  const stored = new URLSearchParams(location.hash.slice(1));
  const keys = [...state.keys(), ...stored.keys()];
  replaceValues(Object.fromEntries(keys.map((key) => [key, stored.getAll(key)])));
  for (const listener of stateListeners) listener();
}

// Calls `listener` only when the values of `keys` have changed.
function onKeys(keys, listener) {
  let seen;
  onState(() => {
    const now = JSON.stringify(keys.map((key) => state.getAll(key)));
    if (now === seen) return;
    seen = now;
    listener();
  });
}
