// Building blocks. Users' names reach the page only as text nodes and attribute values, never as markup.

const byId = (id) => document.getElementById(id);
const figure = (value) => value.toFixed(1);
const signed = (value) => (value < 0 ? "−" : value > 0 ? "+" : "") + figure(Math.abs(value));
const interval = (test) => (test.interval ? test.interval.map(signed).join(" to ") : "");
const counted = (number, one, many) => `${number.toLocaleString("en")} ${number === 1 ? one : many}`;
const byName = new Intl.Collator("en", { numeric: true }).compare;
const classes = (flags) => Object.keys(flags).filter((name) => flags[name]).join(" ");
const present = (children) => children.flat().filter(Boolean);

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

// Redraws, then gives each element with a data-key the focus and scroll position of the one it replaced.
function keepingPlace(draw) {
  const keyed = () => [...document.querySelectorAll("[data-key]")];
  const focused = document.activeElement?.dataset.key;
  const offsets = new Map(keyed().map((each) => [each.dataset.key, each.scrollLeft]));
  draw();
  for (const each of keyed()) {
    if (offsets.get(each.dataset.key)) each.scrollLeft = offsets.get(each.dataset.key);
    if (each.dataset.key === focused) each.focus({ preventScroll: true });
  }
}
