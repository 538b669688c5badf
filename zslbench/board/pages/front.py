"""The front page: the answers to the board's questions, a picture, and links to the rest."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from zslbench.board.declaration import Board
from zslbench.board.pages import headlines, plots, questions, tracks
from zslbench.board.pages.files import FRONT, PLOTS, Content
from zslbench.board.pages.sections import OVERALL, Section
from zslbench.records.schema import PRETRAINING
from zslbench.report import footnotes
from zslbench.report.escaping import markdown, shortened
from zslbench.report.table import Table, to_markdown
from zslbench.report.wording import counted, joined, paragraphs

MOST_WORDS = 700
_STAMP_WORDS = 20  # the comment that `files` puts before a page
_NOTE = 300  # characters
_PICTURE = f"{PLOTS}/overall.png"
_NO_RANKING = "No column has a ranking yet."


class Size(NamedTuple):
    """The most of each thing that the page shows."""

    methods: int = 6
    leaders: int = 8  # of columns
    asides: bool = True  # on how the order carries over
    rows: int = 12  # of an answer
    questions: int = 12


# The first size that fits is taken, and the last always does.
_SIZES = [Size(), Size(5, 5), Size(4, 4), Size(3, 3), Size(2, 3), Size(2, 3, False), Size(1, 3, False, 6)]
_SIZES += [Size(1, 3, False, 6, count) for count in range(8, 1, -1)] + [
    Size(1, 1, False, 1, n) for n in (1, 0)
]


class Part(NamedTuple):
    """One question with its answer. Names in the sentences stand between `headlines.EDGE`s."""

    title: str
    sentences: list[str]
    tables: list[Table]
    in_words: list[str]  # the sentences for a page that folds the tables


class Front:
    """The front page and its plot. They show the first section that has an overall ranking."""

    def __init__(
        self, sections: Sequence[Section], declared: Board | None, built_in: Collection[str]
    ) -> None:
        self.sections, self.built_in = sections, built_in
        self.note = shortened(declared.note, _NOTE) if declared else ""
        self.main = main = next((section for section in sections if section.overall), None)
        self.answers = questions.answers(sections, main, declared)
        self.plot = plots.overview(main) if main else None
        self.picture = f"![Methods by datasets]({_PICTURE})" if self.plot else ""

    def whole(self, datasets: Mapping[str, str], links: Mapping[str, str]) -> dict[str, Content] | None:
        """The page with the full ranking on it; None if that is too long."""
        best = self._best(self.main) if self.main else []
        best += [joined(own.question.title, *own.sentences) for own in self.answers if not own.is_leader]
        blocks = ["# Leaderboard", markdown(self.introduction), _listed(best), self.picture]
        blocks += [tracks.details_line(datasets), _links(links), *tracks.section_blocks(self.sections)]
        return self._if_it_fits(paragraphs(*blocks))

    def brief(self, links: Mapping[str, str]) -> dict[str, Content]:
        """The page with the largest short tables that fit."""
        return next(filter(None, (self._if_it_fits(self._brief(links, size)) for size in _SIZES)))

    def _if_it_fits(self, page: str) -> dict[str, Content] | None:
        if len(page.split()) + _STAMP_WORDS > MOST_WORDS:
            return None
        return {FRONT: page, _PICTURE: self.plot} if self.plot else {FRONT: page}

    def _brief(self, links: Mapping[str, str], size: Size) -> str:
        blocks, parts = ["# Leaderboard", markdown(joined(self.introduction, self.note))], self.parts(size)
        if self.main and footnotes.demo_notice(self.main.contests):
            blocks.append("**This is demo data: its figures say nothing about real benchmarks.**")
        blocks.append(_links(links))
        for part in parts:
            tables = (to_markdown(table, level=0).replace(" :-- ", ":--") for table in part.tables)
            blocks += [f"## {markdown(part.title)}", _listed(part.sentences), *tables]
        more = len(self.answers) - len(parts)
        blocks.append(f"The tracks' pages have {counted(more, 'more answer')}." if more else "")
        return paragraphs(*blocks, markdown(legend(parts)), self.picture)

    def parts(self, size: Size) -> list[Part]:
        found = []
        for answer in self.answers[: size.questions]:
            in_words, tables = answer.sentences, [answer.brief(size.rows)]
            sentences = in_words[:1] if answer.is_long or not answer.findings else []
            if answer.is_leader and (section := answer.section) and section.overall:
                tables.insert(0, headlines.leaders(section, size.methods, size.methods))
                shown = [row.cells[0].text for row in tables[0].rows]
                order = sorted(self.sections, key=lambda each: each is not section)
                others = headlines.column_leaders(order, shown, self.built_in, size.leaders)
                sentences = [
                    *self._best(section),
                    joined(*headlines.carrying_over(section)) * size.asides,
                    others,
                ]
                sentences = list(filter(None, sentences))
                in_words = sentences + ([" ".join(in_words)] if answer.findings else [])
            title = shortened(answer.question.title, 80)
            found.append(Part(title, sentences, [table for table in tables if table.rows], in_words))
        return found

    def _best(self, section: Section) -> list[str]:
        best = [headlines.best(section, pool) for pool in section.means[section.headline].pools]
        return best or ["No entry has every column yet."]

    @property
    def introduction(self) -> str:
        return joined(*self._introduction(self.main)) if self.main else _NO_RANKING

    def _introduction(self, main: Section) -> Iterator[str]:
        overall = main.means[OVERALL]
        where = f"{len(overall.contests)} columns of {counted(len(overall.datasets), 'dataset')}"
        if len(overall.contests) == 1:
            where = headlines.short(main.name(overall.contests[0]))
        alike = ", which weigh alike" if len(overall.datasets) > 1 else ""
        yield f"{tracks.metric(main).removesuffix('.')}, on {where}{alike}."
        yield main.progress
        if any(entry not in overall.results for contest in overall.contests for entry in contest.contenders):
            yield "Entries that lack a column are no rivals here."
        if "Confirmation" in main.means:
            yield "Confirmation sets were kept out of the methods' design."
        elif "Development" in main.means:
            yield "The ranking is on development sets, where methods were designed."
        if all(contest.protocol.offered for contest in overall.contests):
            yield "All methods may choose the same preprocessing."
        for key, caution in PRETRAINING.items():
            if names := dict.fromkeys(c.dataset for c in overall.contests if key in c.records[0].provenance):
                listed = headlines.some(list(names), 2) if len(names) <= 2 else counted(len(names), "set")
                yield f"{'Here' if len(names) == len(overall.datasets) else f'On {listed},'} {caution}."


def legend(parts: Sequence[Part]) -> str:
    body = [row for part in parts for table in part.tables for row in table.rows]
    tests = "± is the 95% margin. Verdicts allow for the number of tests, and unresolved does not mean equal."
    is_tested = any("±" in cell.text for row in body for cell in row.cells)
    return joined(tests * is_tested, *footnotes.marks_used(body, *headlines.MARKS))


def _listed(sentences: Sequence[str]) -> str:
    return "\n".join("- " * (len(sentences) > 1) + headlines.with_bold_names(each) for each in sentences)


def _links(links: Mapping[str, str]) -> str:
    return " · ".join(f"[{text}]({path})" for path, text in links.items())
