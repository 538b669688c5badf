// Connects the controls to the state, and draws the chosen view.

const VIEWS = { answers: null, ranking: renderRanking, entry: renderEntry, compare: renderComparison, add: null };

function render() {
  unknown.clear();
  const track = named("track", state.track, board.tracks) ?? board.tracks[0];
  const possible = Object.keys(VIEWS).filter((id) => track || !VIEWS[id]);
  const view = named("view", state.view, possible.map((id) => ({ id })))?.id ?? "answers";
  for (const id of Object.keys(VIEWS)) {
    byId(id).hidden = id !== view;
    byId(`show-${id}`)?.setAttribute("aria-pressed", id === view);
    byId(`show-${id}`)?.toggleAttribute("hidden", !possible.includes(id));
  }
  byId("tracks").hidden = !VIEWS[view];
  if (VIEWS[view]) {
    offer("track", board.tracks.map(({ id, title }) => [id, title]), track.id);
    fill("about", track.about);
    VIEWS[view](track);
  }
  fill("unknown", [...unknown].join(" "));
}

// Goes to another view, or another entry, and starts at its top.
function open(changes) {
  choose(changes);
  byId(state.view).focus({ preventScroll: true });
  scrollTo(0, 0);
}

function follow() {
  readFragment();
  render();
  if (history.state) returnTo(history.state);
}

const on = (id, event, act) => byId(id).addEventListener(event, () => act(byId(id).value));
on("track", "change", (track) => choose({ track, dataset: "", sort: "", a: "", b: "", on: "", page: "" }));
for (const view of ["answers", "ranking", "compare", "add"]) on(`show-${view}`, "click", () => choose({ view }));
on("dataset", "change", (dataset) => choose({ dataset, sort: state.sort === "name" ? "name" : "" }));
on("saw", "change", (saw) => choose({ saw }));
on("search", "input", (search) => choose({ search }));
on("clear", "click", () => choose({ dataset: "", saw: "", search: "" }));
for (const id of ["a", "b", "on"]) on(id, "change", () => chooseInComparison(id === "on" ? {} : { on: "" }));
on("swap", "click", () => chooseInComparison({ a: byId("b").value, b: byId("a").value }));
byId("pools").addEventListener("focusin", revealFocus);
addEventListener("popstate", follow);

byId("fallback").hidden = true;
byId("app").hidden = false;
byId("nothing").hidden = board.tracks.length > 0;
renderAnswers();
follow();
