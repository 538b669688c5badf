"""BibTeX references for the entries in a comparison."""

import re
from collections.abc import Mapping, Sequence

from zslbench.records.papers import Credit, Paper
from zslbench.records.schema import Record
from zslbench.report import escaping


def bibtex(records: Sequence[Record], credits: Mapping[str, Credit]) -> str:
    """BibTeX with the keys that the LaTeX tables cite. A paper that the registry lacks becomes a comment."""
    papers = {paper.key: paper for credit in credits.values() for paper in credit.papers}
    lacking = {
        f"% Not among the registry's papers: {part.name} ({part.citation})"
        for record in records
        if not credits[record.method].papers
        for part in record.parts
        if part.citation
    }
    comments = [escaping.shortened(line.replace("@", " at "), 400) for line in sorted(lacking)]
    return "\n\n".join([*(_reference(papers[key]) for key in sorted(papers)), *comments])


def _reference(paper: Paper) -> str:
    fields = {
        name: escaping.latex(text) for name, text in paper.model_dump(exclude={"names"}).items() if text
    }
    fields["author"] = re.sub(r"\\\W\w", r"{\g<0>}", fields["author"])  # or BibTeX would split at the accent
    fields["title"] = f"{{{fields['title']}}}"  # keeps the capitals
    kind = "article" if paper.journal else "inproceedings" if paper.booktitle else "misc"
    lines = [f"  {name} = {{{text}}}," for name, text in fields.items()]
    return "\n".join([f"@{kind}{{{paper.key},", *lines, "}"])
