"""Writes figures into the pages of docs/performance.

A *region* is the part of a page between `<!-- generated: NAME -->` and `<!-- end of NAME -->`, and
belongs to one benchmark. It has a *section*, under a third-level heading, for each kind of machine.
A run replaces the section of its own kind or adds it, and leaves the rest of the page as it is.
"""

import re
from collections.abc import Mapping
from pathlib import Path

from bench.markdown import bullets


class PageError(Exception):
    """The page has no place for these figures."""


def write(path: Path, text: str) -> None:
    """By rename, so that a failure leaves the old file whole."""
    partial = path.with_name(f"{path.name}.partial")
    partial.write_text(text, encoding="utf-8")
    partial.replace(path)


class Region:
    def __init__(self, page: Path, name: str) -> None:
        """Fails at once if the page lacks the region, so that no long run is made in vain."""
        self.page = page
        self._start, self._end = f"<!-- generated: {name} -->", f"<!-- end of {name} -->"
        self._split()

    def write(self, title: str, setup: Mapping[str, str], *blocks: str) -> None:
        """`setup` says what the figures were measured on. `blocks` are Markdown."""
        before, inside, after = self._split()
        # Any text before the first section only says that there are no figures yet.
        _, *old = re.split(r"^(?=### )", inside, flags=re.M)
        sections = {section.partition("\n")[0]: section.strip() for section in old}
        heading = f"### {title}"
        sections[heading] = "\n\n".join([heading, bullets(setup), *blocks])
        write(self.page, "\n\n".join([before + self._start, *sections.values(), self._end + after]))

    def _split(self) -> tuple[str, str, str]:
        text = self.page.read_text(encoding="utf-8")
        before, _, rest = text.partition(self._start)
        inside, end, after = rest.partition(self._end)
        if not end or text.count(self._start) > 1:
            raise PageError(f"{self.page} must have one {self._start}, and then {self._end}")
        return before, inside, after
