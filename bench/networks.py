"""The report on the group `networks`: means by kind of model, natively and from Python."""

import textwrap
from collections.abc import Iterator

from bench.kinds import KINDS, OTHER
from bench.markdown import BLANK, Columns, as_text, table, times
from bench.results import LITERT, ONNX_RUNTIME, OPENVINO, PLUMB, Row
from bench.summary import Speedups
from bench.tables import microseconds

TITLES = {kind: title for kind, (title, _) in KINDS.items()} | {OTHER: "Of none of these kinds"}
OTHER_PEERS = (ONNX_RUNTIME, OPENVINO)


def mean_columns(title: str, rows: list[Row]) -> Columns:
    native = Speedups.of(row.speedup(LITERT) for row in rows)
    from_python = Speedups.of(row.speedup_from_python() for row in rows)
    columns = {
        "Kind": title,
        "Models": str(len(rows)),
        "vs LiteRT": times(native.mean),
        "Min": times(native.min),
        "From Python": times(from_python.mean),
        "Min from Python": times(from_python.min),
    }
    for peer in OTHER_PEERS:
        ratios = Speedups.of(row.speedup(peer) for row in rows)
        count = len(ratios.values)
        columns[f"vs {peer}"] = f"{times(ratios.mean)} on {count}" if count else BLANK
    return columns


def model_columns(row: Row) -> Columns:
    return {
        "Model": row.name,
        "Kinds": ", ".join(row.kinds),
        "Plumb µs": microseconds(row.entries[PLUMB]) if PLUMB in row.entries else BLANK,
        "vs LiteRT": times(row.speedup(LITERT)),
        "From Python": times(row.speedup_from_python()),
        **{f"vs {peer}": times(row.speedup(peer)) for peer in OTHER_PEERS},
        "Spread": f"{max((entry.spread for entry in row.entries.values()), default=0):.0%}",
    }


def missing_ratios(rows: list[Row]) -> Iterator[str]:
    """A line for each engine and reason, with the models that it holds for."""
    models: dict[tuple[str, str], list[str]] = {}
    for row in rows:
        wrong = {name: "its output is wrong" for name, entry in row.entries.items() if entry.wrong}
        for engine, reason in (row.refusals | wrong).items():
            models.setdefault((engine, textwrap.shorten(reason, 105)), []).append(row.name)
    for (engine, reason), names in sorted(models.items()):
        yield as_text(f"- {engine}, on {', '.join(names)}: {reason}")


def blocks(rows: list[Row]) -> Iterator[str]:
    """Headings and tables."""
    by_kind = {title: [row for row in rows if kind in row.kinds] for kind, title in TITLES.items()}
    yield "#### Geometric means by kind"
    yield table([mean_columns(title, chosen) for title, chosen in by_kind.items() if chosen])
    yield "#### Each model"
    yield table([model_columns(row) for row in sorted(rows, key=lambda row: (row.kinds, row.name))])
    if lines := list(missing_ratios(rows)):
        yield from ("#### Why a ratio is missing", "\n".join(lines))
