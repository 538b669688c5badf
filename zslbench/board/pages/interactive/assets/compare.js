// Two entries of one track: on one column class by class, or on a mean dataset by dataset.

const PAGE = 50;
const CORRECTION =
  "The interval is for this pair alone. The verdict also allows for the many entries that are tested, since among " +
  "many some would differ by luck. So an interval can exclude zero while the verdict is unresolved, which does not mean equal.";
const ran = (entry, contest) => Boolean(entry.byClass[contest]);

// The means and the columns on which both have a figure, each with the contests that they share in it.
function sharedColumns(track, a, b) {
  return track.columns
    .map((column, index) => {
      const own = column.over ?? (track.contests[column.contest].column === index ? [column.contest] : []);
      return { ...column, index, shared: own.filter((contest) => ran(a, contest) && ran(b, contest)) };
    })
    .filter(({ shared }) => shared.length > 0);
}

// The entry of this pool, or else of any, that has the best place in the first column where it has one.
function foremost(entries, pool) {
  const first = (entry) => entry.cells.findIndex((cell) => cell?.place);
  const place = (entry) => entry.cells[first(entry)].place;
  const apart = (entry) => entry.pool !== pool;
  return entries.filter((entry) => first(entry) >= 0).sort((x, y) => apart(x) - apart(y) || first(x) - first(y) || place(x) - place(y))[0];
}

// A name that the board lacks leaves its side empty. Without a name, A is the leader, and B is A's base or best rival.
function comparisonView(track) {
  const a = state.a ? entryNamed(state.a, track) : foremost(track.entries, "inductive");
  const others = track.entries.filter((other) => a && other !== a && sharedColumns(track, a, other).length > 0);
  const usual = others.find((other) => other.name === a.base) ?? foremost(others, a?.pool) ?? a;
  const b = state.b ? entryNamed(state.b, track) : usual;
  const columns = a && b ? sharedColumns(track, a, b) : [];
  return { a, b, columns, column: (columns.length && named("shared column", state.on, columns)) || columns[0] };
}

// Once the reader changes one of the three, the defaults of the other two become choices as well.
function chooseInComparison(changes) {
  choose({ a: byId("a").value || state.a, b: byId("b").value || state.b, on: byId("on").value, page: "", ...changes });
}

function renderComparison(track) {
  const { a, b, columns, column } = comparisonView(track);
  const entries = track.entries.map((entry) => [entry.id, entry.id]).sort(([x], [y]) => byName(x, y));
  offer("a", entries, a?.id ?? "");
  offer("b", entries, b?.id ?? "");
  offer("on", columns.map(({ id }) => [id, id]), column?.id ?? "");
  byId("on").disabled = !column;
  if (!column) {
    fill("outcome", element("p", {}, a && b ? "These two have a figure on no column in common." : "Choose two entries."));
    return renderRows([]);
  }
  const rows = (column.over ? datasetRows : classRows)(track, column, a, b);
  const exact = (entry, side) => (column.over ? mean(rows.map((row) => row[side])) : entry.cells[column.index].exact);
  const figures = [exact(a, "a"), exact(b, "b")];
  const cards = [card(a, "A", figures[0], column), card(b, "B", figures[1], column)];
  const sentences = a === b ? ["A and B are the same entry."] : findings(track, column, a, b, figures[0] - figures[1], rows);
  fill("outcome", element("div", { class: "cards" }, cards), sentences.map((text) => element("p", {}, text)));
  renderRows(rows, column.over ? "Dataset" : "Class");
}

const rowOf = (name, a, b) => ({ name, a, b, difference: a - b });

function classRows(track, { contest }, a, b) {
  return track.contests[contest].classes
    .map((name, at) => rowOf(name, a.byClass[contest][at], b.byClass[contest][at]))
    .filter((row) => row.a !== null && row.b !== null);
}

function datasetRows(track, { shared }, a, b) {
  const contests = shared.map((index) => track.contests[index]);
  const of = (entry, name) => mean(contests.filter(({ dataset }) => dataset === name).map(({ column }) => entry.cells[column].exact));
  return [...new Set(contests.map(({ dataset }) => dataset))].map((name) => rowOf(name, of(a, name), of(b, name)));
}

function card(entry, letter, value, column) {
  const cell = entry.cells[column.index];
  const isWhole = cell && (!column.over || column.over.length === column.shared.length);
  return element(
    "div",
    { class: `card ${letter === "A" ? "first" : "second"}` },
    element("p", {}, element("b", {}, letter), " ", entry.name),
    element("strong", {}, isWhole ? figureOf(cell) : figure(value)),
    element("p", { class: "quiet" }, sawWords(entry)),
  );
}

function findings(track, column, a, b, difference, rows) {
  const [ahead, behind] = [1, -1].map((sign) => rows.filter((row) => sign * row.difference > 1e-6).length);
  const { total, classes: listed } = track.contests[column.contest] ?? {};
  const units = column.over ? counted(rows.length, "dataset", "datasets") : counted(rows.length, "class", "classes");
  const test = testOf(column, a, b, 1) ?? testOf(column, b, a, -1);
  const range = test?.interval ? `, and its 95% interval is ${interval(test)}` : "";
  const verdict = test?.verdict === "kept all" ? "The wrapper kept all: it left its base as it was." : `That is ${test?.kind}${range}: ${test?.verdict}.`;
  return present([
    `A − B is ${signed(difference)}. ${test ? verdict : "The board tests an entry only against its base and the leader."}`,
    test?.verdict === "unresolved" && CORRECTION,
    rows.length > 0 && `Of ${units}, A is higher on ${ahead} and B on ${behind}.`,
    column.over?.length > column.shared.length &&
      `They share ${column.shared.length} of the ${column.over.length} columns of this mean, and only those count here.`,
    a.pool !== b.pool &&
      `Only one of them saw ${SAW.rows(a) === SAW.rows(b) ? "examples" : "the test rows"}, so they are not ranked together.`,
    listed?.length < total &&
      `This page holds ${listed.length.toLocaleString("en")} of the ${counted(total, "class", "classes")}, ` +
        "evenly spaced by name. The figures above cover them all.",
  ]);
}

// The test of `entry` against `other`, if that is its base or its leader. `sign` turns it into A − B.
function testOf({ index }, entry, other, sign) {
  const [own, theirs] = [entry.cells[index], other.cells[index]];
  const leads = theirs?.place === 1 && other.pool === entry.pool;
  const [test, kind] =
    other.name === entry.base && own?.gain ? [own.gain, "a wrapper against its base"] : [leads && own?.gap, "the gap to the leader"];
  if (!test) return null;
  // A gain is over the seeds that both have, so its mean can be another.
  const seeds = Math.abs(test.mean - (own.exact - theirs.exact)) > 0.06 ? `, ${signed(sign * test.mean)} on the seeds that both have` : "";
  const verdict = ["behind", "gain", "loss"].includes(test.verdict) ? `${sign * test.mean > 0 ? "A" : "B"} is ahead` : test.verdict;
  return { kind: kind + seeds, verdict, interval: test.interval?.map((end) => sign * end).sort((x, y) => x - y) };
}

function renderRows(rows, unit = "") {
  const titles = { name: unit, a: "A", b: "B", difference: "A − B" };
  const by = Object.hasOwn(titles, state.by) ? state.by : "difference";
  const way = validOrder(state.way, by === "name" ? "ascending" : "descending");
  const sign = way === "ascending" ? 1 : -1;
  rows.sort((x, y) => sign * (by === "name" ? byName(x.name, y.name) : x[by] - y[by]));

  const pages = Math.ceil(rows.length / PAGE);
  const page = Math.max(1, Math.min(pages, parseInt(state.page, 10) || 1));
  const start = (page - 1) * PAGE;
  const shown = rows.slice(start, start + PAGE);
  byId("pager").hidden = pages < 2;
  fill("range", `${start + 1}–${start + shown.length} of ${rows.length.toLocaleString("en")}`);
  for (const [id, target] of [["previous", page - 1], ["next", page + 1]]) {
    const possible = target >= 1 && target <= pages;
    byId(id).setAttribute("aria-disabled", !possible);
    byId(id).onclick = () => possible && choose({ page: String(target) });
  }

  const headings = Object.entries(titles).map(([id, text]) =>
    sortHeading({
      key: `classes ${id}`,
      text,
      class: id === "name" && "name",
      order: id === by && way,
      sort: () => choose({ by: id, way: id === by ? opposite(way) : "", page: "" }),
    }),
  );
  const legend = element("th", { class: "bars", "aria-hidden": "true" }, element("small", {}, "B | A"));
  const widest = Math.max(5, ...rows.map((row) => Math.abs(row.difference)));
  const table = element(
    "table",
    { "aria-label": `Accuracy by ${unit.toLowerCase()}` },
    element("thead", {}, element("tr", {}, headings, legend)),
    element("tbody", {}, shown.map((row) => classRow(row, widest))),
  );
  fill("classes", rows.length > 0 && table);
}

function classRow({ name, a, b, difference }, widest) {
  const bar = element("span", { class: difference > 0 ? "first" : "second" });
  bar.style.width = `${(50 * Math.abs(difference)) / widest}%`;
  return element(
    "tr",
    {},
    element("th", { scope: "row", class: "name" }, breakable(name)),
    [figure(a), figure(b), signed(difference)].map((text) => element("td", {}, text)),
    element("td", { class: "bars", "aria-hidden": "true" }, element("div", { class: "bar" }, bar)),
  );
}
