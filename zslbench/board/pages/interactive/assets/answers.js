// What does not depend on the reader's choices: the answers, the caveats and how to add a method.

function answerTable(title, { columns, sections, notes }) {
  const cell = ([text, rest, bold]) => [element(bold ? "b" : "span", {}, text), rest && element("small", {}, ` ${rest}`)];
  const headings = columns.map(([group, label]) => (group ? [group, element("small", {}, label)] : label));
  const bodies = sections.map(([name, rows]) =>
    element(
      "tbody",
      {},
      name && element("tr", {}, element("th", { scope: "rowgroup", colspan: columns.length }, name)),
      rows.map((row) => plainRow(row.map(cell))),
    ),
  );
  return [plainTable(title, headings, ...bodies), ...notes.map((note) => element("p", { class: "quiet" }, note))];
}

function renderAnswers() {
  const sentence = (parts) => element("p", {}, parts.map((text, at) => (at % 2 ? element("b", {}, text) : text)));
  const answers = board.answers.map(({ id, sentences, tables }) => {
    const summary = element("summary", {}, "Figures");
    const figures = tables.length > 0 && element("details", {}, summary, tables.map((table) => answerTable(id, table)));
    return element("article", {}, element("h2", {}, id), sentences.map(sentence), figures);
  });
  fill("introduction", board.introduction);
  fill("note", board.note);
  fill("questions", answers);
  fill("legend", board.legend);
  fill("caveats", board.caveats.map((text) => element("li", {}, text)));
  fill("steps", board.steps.map(([text, command]) => element("li", {}, text, element("pre", {}, command))));
}
