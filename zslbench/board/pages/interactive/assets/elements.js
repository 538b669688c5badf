// Building blocks. Users' names reach the page only as text nodes and attribute values, never as markup.

const byId = (id) => document.getElementById(id);
const figure = (value) => (value % 1 === 0.25 ? value - 0.01 : value).toFixed(1); // a half rounds as in Python
const signed = (value) => (Math.abs(value) < 0.05 ? "" : value < 0 ? "−" : "+") + figure(Math.abs(value));
const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;
const interval = (test) => (test.interval ? test.interval.map(signed).join(" to ") : "");
const counted = (number, one, many) => `${number.toLocaleString("en")} ${number === 1 ? one : many}`;
const byName = new Intl.Collator("en", { numeric: true }).compare;
const classes = (flags) => Object.keys(flags).filter((name) => flags[name]).join(" ");
const present = (children) => children.flat(2).filter(Boolean);

function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") made.addEventListener(name, value);
    else if (value) made.setAttribute(name, value);
  }
  made.append(...present(children));
  return made;
}

// Lets a name such as Black_footed_Albatross wrap between its words.
const breakable = (name) => (name.match(/[^_+]*[_+]|[^_+]+/g) ?? []).flatMap((part) => [part, element("wbr", {})]);

function fill(id, ...children) {
  byId(id).replaceChildren(...present(children));
}

// Options are [value, text]. They are replaced only when they change, so an open list stays open.
function offer(id, options, chosen) {
  const select = byId(id);
  const held = [...select.options].map((option) => [option.value, option.textContent]);
  if (JSON.stringify(held) !== JSON.stringify(options)) {
    select.replaceChildren(...options.map(([value, text]) => new Option(text, value)));
  }
  select.value = chosen;
}

// `order` is "ascending" or "descending" in the heading that the table is sorted by.
function sortHeading({ key, text, label, order, sort, ...attributes }) {
  const button = element("button", { type: "button", "data-key": key, "aria-label": label, click: sort }, text);
  return element("th", { scope: "col", "aria-sort": order, ...attributes }, button);
}

// A table of plain cells, each row of which begins with its heading. It scrolls sideways if it must.
function plainTable(label, headings, ...bodies) {
  const head = element("tr", {}, headings.map((each) => element("th", { scope: "col" }, each)));
  const table = element("table", { "aria-label": label }, element("thead", {}, head), bodies);
  return element("div", { class: "plain", role: "region", tabindex: "0", "aria-label": label }, table);
}
const plainRow = ([first, ...others]) =>
  element("tr", {}, element("th", { scope: "row" }, first), others.map((each) => element("td", {}, each)));

// The reader's place: the focus and how far each thing is scrolled. A data-key outlasts a redrawing.
const keyOf = (each) => each?.dataset.key ?? each?.id;
const currentPlace = () => ({
  focus: keyOf(document.activeElement),
  top: scrollY,
  boxes: [...document.querySelectorAll(".scroll")].map((box) => [keyOf(box), box.scrollLeft, box.scrollTop]),
});

function returnTo({ focus, top, boxes }) {
  const find = (key) => key && [...document.querySelectorAll("[data-key], [id]")].find((each) => keyOf(each) === key);
  if (find(focus)) find(focus).focus({ preventScroll: true });
  for (const [key, left, down] of boxes) find(key)?.scrollTo(left, down);
  scrollTo(0, top);
}
