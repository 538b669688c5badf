// The ranking: one table for each pool. Ranks, means and verdicts come ready-made with the data.

const POOLS = [
  { name: "inductive", title: "Inductive", about: "These entries learnt without the test rows." },
  { name: "transductive", title: "Transductive", about: "These entries saw the unlabelled test rows, and are ranked apart." },
  { name: "few-shot", title: "Few-shot", about: "These entries saw labelled examples of the unseen classes, and are ranked apart." },
  { name: "transductive few-shot", title: "Transductive few-shot", about: "These entries saw both, and are ranked apart." },
];
const CORRECTED = " Verdicts allow for the number of entries; the 95% intervals do not.";
const SAW = {
  nothing: (entry) => entry.pool === "inductive" && !entry.sawClasses,
  classes: (entry) => entry.sawClasses,
  rows: (entry) => entry.pool.includes("transductive"),
};
const datasetsOf = (track) => [...new Set(track.contests.map((contest) => contest.dataset))];
const KINDS = " kinds"; // in place of a dataset. No name begins with a space
const folded = (text) => text.toLowerCase().replace(/[\s_-]/g, "");

// An entry is also found by its name in papers, and by its citation.
function matches(entry, search) {
  const names = entry.parts.flatMap(([name, citation]) => [pluginOf(name).label ?? "", citation]);
  return [entry.name, ...names].some((text) => folded(text).includes(folded(search)));
}

// The columns on show, and the one that gives the ranks.
function rankingView(track) {
  const datasets = datasetsOf(track);
  const kinds = track.columns.some((column) => column.kind) ? [[KINDS, "By information and modality"]] : [];
  const options = [["", "All datasets"], ...kinds, ...datasets.map((name) => [name, name])];
  const dataset = named("dataset", state.dataset, options.map(([id]) => ({ id })))?.id ?? "";
  const every = track.columns.map((column, index) => ({ ...column, index, contest: track.contests[column.contest] }));
  const alphabetical = state.sort === "name";
  const sorted = alphabetical ? undefined : named("column", state.sort, every);
  const wanted = (column) => {
    if (dataset) return dataset === KINDS ? column.over : column.contest?.dataset === dataset;
    return !column.kind && (!column.detail || datasets.length === 1);
  };
  const columns = every.filter((column) => column === sorted || wanted(column));
  const order = validOrder(state.order, alphabetical ? "ascending" : "descending");
  return { options, dataset, columns, ranked: sorted ?? columns[0], alphabetical, order };
}

function renderRanking(track) {
  const view = rankingView(track);
  const saw = named("filter", state.saw, Object.keys(SAW).map((id) => ({ id })))?.id ?? "";
  offer("dataset", view.options, view.dataset);
  byId("saw").value = saw;
  if (byId("search").value !== state.search) byId("search").value = state.search;
  byId("clear").setAttribute("aria-disabled", !(view.dataset || saw || state.search));

  const shown = track.entries
    .filter((entry) => view.columns.some((column) => entry.cells[column.index]))
    .filter((entry) => (!saw || SAW[saw](entry)) && matches(entry, state.search))
    .sort(entryOrder(view));
  const count = `${shown.length} of ${counted(track.entries.length, "entry", "entries")}`;
  const scroll = view.columns.length > 6 ? ` Scroll sideways for all ${view.columns.length} columns.` : "";
  const advice = `Choose a heading to sort, or an entry for its paper and settings.${scroll}`;
  const others = board.tracks.filter((each) => each !== track && each.entries.some((entry) => matches(entry, state.search)));
  const elsewhere = state.search && others.length > 0 && ` Try the track ${others.map(({ title }) => title).join(" or ")}.`;
  fill("count", shown.length ? `${count}, ranked by ${view.ranked.id}. ${advice}` : ["No entry matches these filters.", elsewhere]);
  fill("pools", POOLS.map((pool) => poolSection(track, view, pool, shown)));
  fill("notes", track.notes.map((note) => element("li", {}, note)));
}

// The browser takes a cell for visible while it lies under a pinned one.
function revealFocus({ target }) {
  const cell = target.closest("th");
  if (!cell || !target.matches(":focus-visible")) return;
  const box = cell.closest(".scroll");
  if (cell.closest("tbody")) return cell.scrollIntoView({ block: "nearest" });
  const pinned = [...cell.parentElement.cells].filter((each) => getComputedStyle(each).position === "sticky");
  if (pinned.includes(cell)) return;
  const width = (side) =>
    pinned.reduce((sum, each) => sum + (Math.sign(each.cellIndex - cell.cellIndex) === side ? each.offsetWidth : 0), 0);
  const start = () => cell.getBoundingClientRect().left - box.getBoundingClientRect().left - box.clientLeft;
  box.scrollLeft += Math.max(0, start() + cell.offsetWidth + width(1) - box.clientWidth);
  box.scrollLeft += Math.min(0, start() - width(-1));
}

// Entries without a figure come last in either direction.
function entryOrder({ ranked, alphabetical, order }) {
  const sign = order === "ascending" ? 1 : -1;
  const figures = (entry) => entry.byClass.filter(Boolean).length;
  return (first, second) => {
    if (alphabetical) return sign * byName(first.name, second.name);
    const [ours, theirs] = [first, second].map((entry) => entry.cells[ranked.index]?.place);
    return ours && theirs ? sign * (theirs - ours) : !ours - !theirs || figures(second) - figures(first);
  };
}

function poolSection(track, view, pool, shown) {
  const entries = shown.filter((entry) => entry.pool === pool.name);
  if (!entries.length) return null;
  const tested = entries.some((entry) => entry.cells[view.ranked.index]?.gap);
  const table = element(
    "table",
    { "aria-label": pool.title },
    rankingHead(track, view, pool, tested),
    element("tbody", {}, entries.map((entry) => entryRow(view, entry, tested))),
    element("tfoot", {}, footRow(view, "reference", `${track.reference} (reference)`, tested), footRow(view, "chance", "chance", tested)),
  );
  const box = { class: "scroll", role: "region", tabindex: "0", "aria-label": `${pool.title} table`, "data-key": pool.title };
  return element(
    "section",
    {},
    element("h2", {}, pool.title),
    element("p", { class: "quiet" }, pool.about, tested && CORRECTED),
    element("div", box, table),
  );
}

const clamped = (tag, text) => element(tag, { class: "clamped" }, text);
const groupOf = ({ contest, kind }) => contest?.dataset ?? kind;
const opensGroup = (columns, at) => at === 0 || groupOf(columns[at]) !== groupOf(columns[at - 1]);
const columnClass = ({ columns, ranked }, at) => ({ opens: opensGroup(columns, at), ranked: columns[at] === ranked });

function rankingHead(track, view, pool, tested) {
  const { columns, ranked, alphabetical, order } = view;
  const heading = (id, sorted, attributes) =>
    sortHeading({
      key: `${pool.title} sort ${id}`,
      order: sorted && order,
      sort: () => choose({ sort: id, order: sorted ? opposite(order) : "" }),
      ...attributes,
    });
  const headings = columns.map((column, at) => {
    const { id, label, contest } = column;
    const datasets = new Set(column.over?.map((index) => track.contests[index].dataset));
    const lines = contest ? [contest.dataset, label] : [label, counted(datasets.size, "set", "sets")];
    const title = contest ? present([id, contest.details, contest.facts]).join(", ") : [...datasets].join(", ");
    const details = contest && (view.dataset || contest.details.includes(", ")) && clamped("small", contest.details);
    const text = [clamped("span", lines[0]), clamped("small", lines[1]), details];
    return heading(id, !alphabetical && column === ranked, { text, title, label: id, class: classes(columnClass(view, at)) });
  });
  const row = [
    element("th", { scope: "col", class: "rank" }, "Rank"),
    heading("name", alphabetical, { text: "Entry", class: "name" }),
    headings,
    tested && element("th", { scope: "col", class: "gap opens" }, "Gap to the leader"),
  ];
  return element("thead", {}, element("tr", {}, row));
}

function entryRow(view, entry, tested) {
  const own = entry.cells[view.ranked.index];
  const button = { type: "button", "data-key": `entry ${entry.id}`, click: () => open({ view: "entry", entry: entry.id }) };
  const isControl = own?.rank === "control";
  return element(
    "tr",
    {},
    element("td", { class: "rank" }, isControl ? "–" : (own?.rank ?? "–")),
    element(
      "th",
      { scope: "row", class: "name" },
      element("button", button, breakable(entry.name)),
      isControl ? element("small", {}, "control") : entry.pool === "inductive" && entry.sawClasses && element("small", {}, "saw unseen vectors"),
    ),
    view.columns.map((column, at) => figureCell(entry.cells[column.index], columnClass(view, at))),
    tested && gapCell(own),
  );
}

const figureOf = (cell) => [
  cell.marks && element("small", {}, `${cell.marks} `),
  figure(cell.value),
  "spread" in cell && element("small", { class: "spread" }, `±${figure(cell.spread)}`),
];

function figureCell(cell, flags) {
  if (!cell?.place) return element("td", { class: classes({ ...flags, absent: true }), title: cell?.problems }, cell?.state ?? "–");
  return element("td", { class: classes({ ...flags, best: cell.best }) }, figureOf(cell));
}

function gapCell(cell) {
  const gap = cell?.gap;
  const content = gap
    ? [element("b", {}, signed(gap.mean)), ` ${gap.verdict}`, element("small", { class: "spread" }, interval(gap))]
    : cell?.place === 1 && "leader";
  return element("td", { class: "gap opens" }, content);
}

function footRow(view, key, title, tested) {
  if (!view.columns.some((column) => key in column)) return null;
  const cells = view.columns.map((column, at) =>
    element("td", { class: classes(columnClass(view, at)) }, key in column && figure(column[key])),
  );
  const name = element("th", { scope: "row", class: "name" }, title);
  return element("tr", {}, element("td", { class: "rank" }), name, cells, tested && element("td", { class: "gap opens" }));
}
