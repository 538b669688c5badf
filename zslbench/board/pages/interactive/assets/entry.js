// One entry: what each of its parts does, its papers, and its runs.

const pluginOf = (name) => board.plugins.find(({ id }) => id === name) ?? {};

function sawWords(entry) {
  const saw = [entry.sawClasses && "unseen classes’ vectors", SAW.rows(entry) && "unlabelled test rows"];
  const words = present([saw, entry.pool.includes("few-shot") && "labelled examples"]).join(", ");
  return words ? `Also saw ${words}` : "Saw nothing more";
}

function partOf([name, citation, fidelity, assumes], at) {
  const { label, about, details, paper } = pluginOf(name);
  return [
    element("h3", {}, at ? `+${name}` : name, label && label !== name && `: ${label}`),
    about && element("p", {}, about),
    element("p", {}, citation || paper ? `Paper: ${present([citation, paper]).join(". ")}.` : "It cites no paper."),
    element("p", { class: "quiet" }, fidelity && `Fidelity: ${fidelity}.`, assumes && ` § Assumes ${assumes}.`),
    details && element("details", {}, element("summary", {}, "Details and departures"), element("pre", {}, details)),
  ];
}

function renderEntry(track) {
  const entry = entryNamed(state.entry, track);
  if (!entry) return fill("entry");
  const rows = track.contests.flatMap(({ id, column }) => {
    const cell = entry.cells[column];
    if (!cell) return [];
    const [settings, ...run] = cell.run ?? ["", "", "", ""];
    const problems = cell.problems && element("small", {}, cell.problems);
    return plainRow([id, cell.place ? figureOf(cell) : cell.state, cell.rank, ...run, [settings, problems]]);
  });
  const headings = ["Column", "Accuracy", "Rank", "Seeds", "Tuning", "Fit and score", "Chosen on validation classes"];
  const base = track.entries.find(({ name }) => name === entry.base);
  const action = (id, text, changes) => element("button", { type: "button", id, click: () => open(changes) }, text);
  fill(
    "entry",
    element("h2", {}, entry.name),
    element("p", { class: "quiet" }, `${sawWords(entry)}.`),
    entry.parts.map(partOf),
    element(
      "p",
      { class: "switch" },
      action("to-compare", "Compare with another", { view: "compare", a: entry.id, b: "", on: "", page: "" }),
      base && action("to-base", "Its base’s settings", { entry: base.id }),
    ),
    plainTable("Runs", headings, element("tbody", {}, rows)),
    element("p", { class: "quiet" }, "Times are means per split, and leave out work that an earlier run had done."),
  );
}
