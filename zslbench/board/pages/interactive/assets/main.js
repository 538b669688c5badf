// Connects the controls to the state, and draws the chosen view.

function render() {
  const track = currentTrack();
  const comparing = state.view === "compare";
  offer("track", tracks.map(({ id, title }) => [id, title]), track.id);
  fill("about", track.about);
  for (const [view, shown] of [["ranking", !comparing], ["compare", comparing]]) {
    byId(view).hidden = !shown;
    byId(`show-${view}`).setAttribute("aria-pressed", shown);
  }
  keepingPlace(() => (comparing ? renderComparison : renderRanking)(track));
}

function start() {
  const on = (id, event, act) => byId(id).addEventListener(event, () => act(byId(id).value));
  on("track", "change", (track) => choose({ track, page: "" }));
  on("show-ranking", "click", () => choose({ view: "" }));
  on("show-compare", "click", () => choose({ view: "compare" }));
  for (const id of ["dataset", "saw"]) on(id, "change", (value) => choose({ [id]: value }));
  on("search", "input", (search) => choose({ search }));
  on("clear", "click", () => choose({ dataset: "", saw: "", search: "" }));
  for (const id of ["a", "b", "on"]) on(id, "change", () => chooseInComparison({}));
  on("swap", "click", () => chooseInComparison({ a: byId("b").value, b: byId("a").value }));

  const follow = () => {
    readFragment();
    render();
    revealRankedColumn();
    // Going back can hide the control that had the focus.
    if (document.activeElement?.closest("[hidden]")) document.querySelector("[aria-pressed=true]").focus();
  };
  addEventListener("hashchange", follow);
  follow();
}

byId(tracks.length ? "app" : "nothing").hidden = false;
if (tracks.length) start();
byId("fallback").hidden = true;
