"""Small SVG charts that need no script or stylesheet.

They are laid out in percentages, so they fill any width and their text keeps its size.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from markupsafe import Markup

COLOURS = ("#2563c9", "#c2570c", "#0b7d63", "#8b45c5", "#b42359", "#5b6577")
_INK, _FAINT, _RULE = "#1b2433", "#5b6577", "#e3e7ee"

Show = Callable[[float], str]


class Bar(NamedTuple):
    label: str
    value: float
    low: float | None = None
    high: float | None = None
    #: Drawn in colour among grey bars, if any bar is.
    marked: bool = False


def lines(
    title: str,
    labels: Sequence[str],
    series: Mapping[str, Sequence[float]],
    show: Show = "{:,.0f}".format,
    colours: Sequence[str] = COLOURS,
) -> Markup:
    """Each series as a line over `labels`, such as days. Values are not negative."""
    top, height = 10, 150
    most = _round_up(max((max(one, default=0) for one in series.values()), default=0))
    last = max(len(labels) - 1, 1)
    gutter = 0.03 + 0.018 * len(show(most))

    def across(share: float) -> str:
        return f"{gutter + (1 - gutter) * share:.2%}"

    rules, paths, texts = [], [], []
    for share in (0, 0.5, 1):
        y = top + height * (1 - share)
        rules.append(_tag("line", x1=across(0), x2="100%", y1=y, y2=y, stroke=_RULE))
        texts.append(_text(show(most * share), 0, y + 4))
    for number, values in enumerate(series.values()):
        colour = colours[number % len(colours)]
        points = " ".join(f"{x},{1 - v / most:.4f}" for x, v in enumerate(values))
        if len(series) == 1:
            area = f"0,1 {points} {len(values) - 1},1"
            paths.append(_tag("polygon", points=area, fill=colour, opacity=0.08))
        paths.append(
            _tag(
                "polyline",
                points=points,
                fill="none",
                stroke=colour,
                stroke_width=2,
                stroke_linejoin="round",
                vector_effect="non-scaling-stroke",
            )
        )
    for x, label in enumerate(labels):
        said = "".join(f"\n{name}: {show(one[x])}" for name, one in series.items())
        tip = _tag("title", label + said)
        left = max(x - 0.5, 0)
        wide = min(x + 0.5, last) - left
        paths.append(_tag("rect", tip, x=left, width=wide, height=1, opacity=0))
    anchors = {last // 2: "middle", len(labels) - 1: "end", 0: "start"}
    for x, anchor in anchors.items() if labels else ():
        texts.append(_text(labels[x], across(x / last), top + height + 18, anchor))
    plot = _tag(
        "svg",
        *paths,
        x=across(0),
        y=top,
        width=f"{1 - gutter:.2%}",
        height=height,
        viewBox=f"0 0 {last} 1",
        preserveAspectRatio="none",
        overflow="visible",
    )
    return _chart(title, top + height + 24, *rules, plot, *texts)


def bars(title: str, rows: Sequence[Bar], show: Show = "{:.1%}".format) -> Markup:
    """A bar from zero for each row, with a whisker for its interval."""
    step, parts, spoken = 46, [], []
    most = max((max(row.value, row.high or 0) for row in rows), default=0) or 1
    any_marked = any(row.marked for row in rows)

    def across(value: float) -> str:
        return f"{0.99 * max(value, 0) / most:.2%}"

    for number, row in enumerate(rows):
        y = number * step + 22
        fill = "#6f9cec" if row.marked or not any_marked else "#c5ccd8"
        said = show(row.value)
        parts.append(
            _tag("rect", y=y, width=across(row.value), height=14, rx=3, fill=fill)
        )
        if row.low is not None and row.high is not None:
            said += f" ({show(row.low)} to {show(row.high)})"
            low, high = across(row.low), across(row.high)
            parts.append(_tag("line", x1=low, x2=high, y1=y + 7, y2=y + 7, stroke=_INK))
            for x in (low, high):
                parts.append(_tag("line", x1=x, x2=x, y1=y + 3, y2=y + 11, stroke=_INK))
        name = _tag("tspan", row.label, fill=_INK, font_weight=600)
        figure = _tag("tspan", show(row.value), dx=8) + _tag("title", said)
        parts.append(_text(name + figure, 0, y - 6))
        spoken.append(f"{row.label}: {said}")
    return _chart(". ".join([title, *spoken]), len(rows) * step, *parts)


def _round_up(value: float) -> float:
    """A round number whose half is whole, to top the axis."""
    unit = 10 ** math.floor(math.log10(max(value, 1)))
    steps = (2, 4, 6, 8, 10) if unit == 1 else (1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10)
    return next(step * unit for step in steps if step * unit >= value)


def _chart(title: str, height: int, *parts: str) -> Markup:
    size = {"width": "100%", "height": height, "font_size": 12}
    return _tag("svg", *parts, role="img", aria_label=title, **size)


def _text(text: str, x: object, y: float, anchor: str = "start") -> Markup:
    return _tag("text", text, x=x, y=y, text_anchor=anchor, fill=_FAINT)


def _tag(name: str, *content: str, **attributes: object) -> Markup:
    given = Markup().join(
        Markup(' {}="{}"').format(key.replace("_", "-"), value)
        for key, value in attributes.items()
    )
    return Markup("<{0}{1}>{2}</{0}>").format(name, given, Markup().join(content))
