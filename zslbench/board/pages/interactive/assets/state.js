// What the reader chose. It lives in the URL's fragment, by name, so a link outlasts a new publication.
// A choice that is empty, or names something that is gone, falls back to its default where it is used.

const CHOICES = ["track", "view", "dataset", "saw", "search", "sort", "order", "a", "b", "on", "by", "way", "page"];
const tracks = JSON.parse(byId("data").textContent);
const state = {};

function readFragment() {
  const given = new URLSearchParams(location.hash.slice(1));
  for (const name of CHOICES) state[name] = given.get(name) ?? "";
}

// A change of view is a step in the browser's history; any other change replaces the current step.
function choose(changes) {
  const step = "view" in changes && changes.view !== state.view ? "pushState" : "replaceState";
  Object.assign(state, changes);
  render();
  const chosen = CHOICES.filter((name) => state[name]).map((name) => [name, state[name]]);
  history[step](null, "", `#${new URLSearchParams(chosen)}`);
}

const currentTrack = () => tracks.find((track) => track.id === state.track) ?? tracks[0];
const opposite = (order) => (order === "ascending" ? "descending" : "ascending");
const validOrder = (order, usual) => (["ascending", "descending"].includes(order) ? order : usual);
