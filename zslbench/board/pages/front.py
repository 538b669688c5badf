"""The front page: the answers in a few sentences, two short tables, a picture, and links to the rest."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from zslbench.board.pages import headlines, plots, preprocessing, tracks
from zslbench.board.pages.files import FRONT, PLOTS, Content
from zslbench.board.pages.sections import Section
from zslbench.records.schema import PRETRAINING
from zslbench.report import escaping
from zslbench.report.table import to_markdown

MOST_WORDS = 700
_STAMP_WORDS = 20  # the comment that `files` puts before a page
_NOTE = 300  # characters
_PICTURE = f"{PLOTS}/overall.png"
# The most methods, wrappers and columns. The first size that fits is taken, and the last always does.
_SIZES = [(6, 8, 6), (5, 8, 6), (4, 8, 6), (3, 8, 6), (3, 6, 5), (3, 4, 3), (2, 2, 2), (1, 1, 0)]


@dataclass(frozen=True)
class Front:
    sections: Sequence[Section]
    featured: Collection[str] = ()  # entries that the short table shows wherever they rank
    controls: Collection[str] = ()  # wrappers that are there for comparison
    note: str = ""

    @property
    def _main(self) -> Section | None:
        return next((section for section in self.sections if section.overall), None)

    def whole(self, datasets: Mapping[str, str], links: Mapping[str, str]) -> dict[str, Content] | None:
        """With the full ranking on it, if that fits."""
        blocks = [
            *self._opening(_SIZES[0][1]),
            *self._picture(),
            tracks.details_line(datasets),
            _links(links),
        ]
        page = _joined(blocks + tracks.section_blocks(self.sections, self.controls))
        return self._content(page) if _fits(page) else None

    def brief(self, links: Mapping[str, str]) -> dict[str, Content]:
        pages = (self._brief(links, *size) for size in _SIZES)
        return self._content(next(page for page in pages if _fits(page)))

    def _brief(self, links: Mapping[str, str], methods: int, wrappers: int, columns: int) -> str:
        blocks = [*self._opening(wrappers), _links(links)]
        if (main := self._main) and main.overall:
            if others := sum(len(section.contests) for section in self.sections) - len(main.overall.contests):
                blocks[-1] = f"These pages add {escaping.counted(others, 'more column')}: {blocks[-1]}"
            if any(record.demo for contest in main.contests for record in contest.records):
                blocks.append("**This is demo data: its figures say nothing about real benchmarks.**")
            tables = [
                headlines.leaders(main, self.featured, methods, columns),
                headlines.wrappers(main.overall, self.controls, wrappers),
            ]
            blocks += [to_markdown(table, level=2) for table in tables if table.rows]
        return _joined(blocks + self._picture())

    def _opening(self, wrappers: int) -> list[str]:
        if not ((main := self._main) and (overall := main.overall)):
            return ["# Leaderboard", "No column has a ranking yet."]
        where = (
            escaping.markdown(headlines.short(main.name(overall.contests[0])))
            if len(overall.contests) == 1
            else f"{len(overall.contests)} columns of {escaping.counted(len(overall.datasets), 'dataset')}"
        )
        introduction = f"{tracks.METRIC.removesuffix('.')}, on {where}."
        introduction += " All methods may choose the same preprocessing." * all(
            c.protocol.offered for c in overall.contests
        )
        for key, caution in PRETRAINING.items():
            names = dict.fromkeys(c.dataset for c in overall.contests if key in c.records[0].provenance)
            if names:
                place = "Here" if len(names) == len(overall.datasets) else f"On {_listed(names)},"
                introduction += f" {place} {caution}."
        # The controls come last, and are where such entries belong.
        effects = next(filter(None, map(preprocessing.effects, reversed(self.sections))), [])
        sentences = [
            headlines.best(overall, False),
            headlines.best(overall, True),
            headlines.wrappers_sentence(overall, wrappers),
            headlines.preprocessing_sentence(effects),
        ]
        introduction += " Brackets hold 95% intervals." * any(sentences[2:])
        answers = "\n".join(f"- {each}" for each in sentences if each)
        return [
            "# Leaderboard",
            introduction,
            answers,
            escaping.markdown(escaping.shortened(self.note, _NOTE)),
        ]

    def _plot(self) -> plots.Plot | None:
        return plots.verdicts(main.overall) if (main := self._main) and main.overall else None

    def _picture(self) -> list[str]:
        return [f"![Gaps to the leader, and wrapper gains]({_PICTURE})"] * bool(self._plot())

    def _content(self, page: str) -> dict[str, Content]:
        return {FRONT: page, **({_PICTURE: plot} if (plot := self._plot()) else {})}


def _listed(names: Collection[str]) -> str:
    return escaping.markdown(escaping.shortened(", ".join(names), 60))


def _links(links: Mapping[str, str]) -> str:
    return " · ".join(f"[{text}]({path})" for path, text in links.items())


def _joined(blocks: Sequence[str]) -> str:
    return "\n\n".join(filter(None, blocks))


def _fits(page: str) -> bool:
    return len(page.split()) + _STAMP_WORDS <= MOST_WORDS
