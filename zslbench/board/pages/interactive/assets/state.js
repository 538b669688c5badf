// What the reader chose. It lives in the URL's fragment, by name, so a link outlasts a new publication.

const RANKING_CHOICES = ["track", "dataset", "saw", "search", "sort", "order"];
const CHOICES = ["view", ...RANKING_CHOICES, "entry", "a", "b", "on", "by", "way", "page"];
const board = JSON.parse(byId("data").textContent);
const state = {};
const unknown = new Set(); // sentences on the names in the link that the board lacks

function readFragment() {
  const given = new URLSearchParams(location.hash.slice(1));
  for (const name of CHOICES) state[name] = given.get(name) ?? "";
  if (!state.view && RANKING_CHOICES.some((name) => state[name])) state.view = "ranking";
}

// Each choice is a step in the browser's history, and the step that it leaves remembers the reader's place.
function choose(changes) {
  if (Object.entries(changes).every(([name, value]) => state[name] === value)) return;
  const typing = changes.search && state.search;
  if (!typing) history.replaceState(currentPlace(), "");
  Object.assign(state, changes);
  const chosen = CHOICES.filter((name) => state[name]).map((name) => [name, state[name]]);
  history[typing ? "replaceState" : "pushState"](null, "", `#${new URLSearchParams(chosen)}`);
  const place = currentPlace();
  render();
  if (!("view" in changes)) returnTo(place);
}

// The item that a link names. A typed link has a space where it meant "+".
function named(kind, wanted, items) {
  const loose = (text) => text.toLowerCase().replaceAll("+", " ");
  const found = items.find(({ id }) => id === wanted) ?? items.find(({ id }) => loose(id) === loose(wanted));
  if (wanted && !found) unknown.add(`There is no ${kind} “${wanted}” here.`);
  return wanted ? found : undefined;
}

function entryNamed(wanted, track) {
  const found = named("entry", wanted, track.entries);
  const others = found ? [] : board.tracks.filter(({ entries }) => entries.some(({ id }) => id === wanted));
  if (others.length) unknown.add(`It is in the track ${others.map(({ title }) => title).join(" and ")}, and tracks are not compared.`);
  return found;
}

const opposite = (order) => (order === "ascending" ? "descending" : "ascending");
const validOrder = (order, usual) => (["ascending", "descending"].includes(order) ? order : usual);
