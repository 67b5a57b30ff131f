"""The results as an SVG chart: a bar for each geometric mean, and a dot for each case."""

import math
from collections.abc import Iterator
from html import escape

from bench import summary
from bench.markdown import times
from bench.results import LITERT, Results

WIDTH, TOP, LINE_HEIGHT, BAR_HEIGHT = 880, 104, 46, 14
LEFT, RIGHT = 250, 760  # Of the plot.
STYLE = """
text { font: 13px system-ui, -apple-system, 'Segoe UI', sans-serif; fill: #1f2328 }
.title { font-size: 19px; font-weight: 600 } .note { font-size: 12px; fill: #656d76 }
.value { font-weight: 600 } .page { fill: #ffffff } .grid { stroke: #e3e7eb }
.even { stroke: #656d76 } .litert { fill: #2f6fdb } .fastest { fill: #d9820b }
.dot { fill: #ffffff; stroke: #1f2328; stroke-opacity: .6 }
@media (prefers-color-scheme: dark) {
  text { fill: #e6edf3 } .note { fill: #9198a1 } .page { fill: #0d1117 } .grid { stroke: #262c36 }
  .litert { fill: #58a6ff } .fastest { fill: #f0a63c }
}
"""


def element(tag: str, css: str, content: str = "", **attributes: float | str) -> str:
    pairs = "".join(
        f' {name.replace("_", "-")}="{round(value, 1) if isinstance(value, float) else value}"'
        for name, value in attributes.items()
    )
    return f'<{tag} class="{css}"{pairs}>{escape(content)}</{tag}>'


class Axis:
    """Logarithmic, so that twice as fast and twice as slow are equally far from even."""

    def __init__(self, ratios: list[float]) -> None:
        self.lowest = min(-1, math.floor(math.log2(min(ratios))))
        self.highest = max(1, math.ceil(math.log2(max(ratios))))

    def x(self, ratio: float) -> float:
        return LEFT + (RIGHT - LEFT) * (math.log2(ratio) - self.lowest) / (
            self.highest - self.lowest
        )

    def draw(self, bottom: int) -> Iterator[str]:
        for power in range(self.lowest, self.highest + 1):
            x, label = self.x(2.0**power), f"{2**power}×" if power >= 0 else f"1/{2**-power}"
            yield element("line", "grid" if power else "even", x1=x, x2=x, y1=TOP - 6, y2=bottom)
            yield element("text", "note", label, x=x, y=bottom + 18, text_anchor="middle")


def bar(speedups: summary.Speedups, css: str, axis: Axis, y: float) -> Iterator[str]:
    if speedups.mean is None:
        return
    start, end = sorted((axis.x(1), axis.x(speedups.mean)))
    yield element("rect", css, x=start, y=y, width=end - start, height=BAR_HEIGHT, rx=2)
    for ratio in speedups.values:
        yield element("circle", "dot", cx=axis.x(ratio), cy=y + BAR_HEIGHT / 2, r=2.4)
    yield element(
        "text", f"value {css}", times(speedups.mean), x=WIDTH - 40, y=y + 12, text_anchor="end"
    )


def heading(results: Results) -> Iterator[str]:
    setup = results.setup
    yield element("text", "title", "Plumb's speed relative to other engines", x=24, y=36)
    yield element(
        "text",
        "note",
        f"{setup['CPU']} · {setup['Target']} · threads: {setup['Threads']}",
        x=24,
        y=56,
    )
    for x, css, label in (
        (LEFT, "litert", "against LiteRT"),
        (LEFT + 140, "fastest", "against the fastest peer"),
    ):
        yield element("rect", css, x=x, y=74, width=12, height=12, rx=2)
        yield element("text", "note", label, x=x + 18, y=84)
    yield element("circle", "dot", cx=LEFT + 340, cy=80, r=2.4)
    yield element("text", "note", "one case", x=LEFT + 350, y=84)
    yield element("text", "note", "geometric mean", x=WIDTH - 40, y=84, text_anchor="end")


def svg(results: Results) -> str:
    works = summary.works(results.rows)
    series = [(work.against(LITERT), work.against_fastest()) for work in works]
    axis = Axis([1, *(ratio for pair in series for speedups in pair for ratio in speedups.values)])
    bottom = TOP + LINE_HEIGHT * len(works)
    height = bottom + 36
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}">',
        f"<style>{STYLE}</style>",
        element("rect", "page", width=WIDTH, height=height, rx=8),
        *heading(results),
        *axis.draw(bottom),
    ]
    for line, (work, (litert, fastest)) in enumerate(zip(works, series, strict=True)):
        y = TOP + LINE_HEIGHT * line + 4
        parts.append(element("text", "label", work.title, x=24, y=y + BAR_HEIGHT + 6))
        parts += bar(litert, "litert", axis, y)
        parts += bar(fastest, "fastest", axis, y + BAR_HEIGHT + 2)
    return "\n".join([*parts, "</svg>\n"])
