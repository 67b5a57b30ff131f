"""Markdown tables, padded so that they read well in a terminal too."""

import re
from collections.abc import Mapping, Sequence

Columns = dict[str, str]  # One line of a table, by heading.
BLANK = "–"


def as_text(text: str) -> str:
    """Names and refusals come from files."""
    return re.sub(r"[|<>\[\]`*\\]", " ", "".join(filter(str.isprintable, text)))


def table(lines: Sequence[Columns], numeric: bool = True) -> str:
    headings = list(dict.fromkeys(heading for line in lines for heading in line))
    cells = [headings, *([as_text(line.get(h, BLANK)) for h in headings] for line in lines)]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    right = [numeric and k > 0 for k in range(len(widths))]
    cells.insert(1, ["-" * (width - 1) + "-:"[r] for width, r in zip(widths, right, strict=True)])

    def pad(cell: str, width: int, to_right: bool) -> str:
        return cell.rjust(width) if to_right else cell.ljust(width)

    return "\n".join("| " + " | ".join(map(pad, line, widths, right)) + " |" for line in cells)


def times(ratio: float | None) -> str:
    return BLANK if ratio is None else f"{ratio:.{2 if ratio < 10 else 1}f}×"


def bullets(facts: Mapping[str, str]) -> str:
    return "\n".join(f"- {name}: {as_text(value)}" for name, value in facts.items())
