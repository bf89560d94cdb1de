"""Curves with their intervals, side by side, as SVG."""

import math
from collections.abc import Iterator, Sequence
from html import escape
from typing import NamedTuple

_WIDTH, _HEIGHT = 320, 370  # of a panel
_LEFT, _RIGHT, _TOP, _BOTTOM = 42, 305, 42, 240
# Okabe and Ito's colours, which stay apart for colour-blind readers.
_COLOURS = ("#d55e00", "#e69f00", "#0072b2", "#555555", "#009e73", "#cc79a7")


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    def __format__(self, sign: str) -> str:
        return f"{self.value:{sign}.1f} ({self.low:.1f} to {self.high:.1f})"

    def __str__(self) -> str:
        return format(self)


class Panel(NamedTuple):
    title: str
    curves: dict[str, list[Estimate]]


def plot(panels: Sequence[Panel], ticks: Sequence[str], axis: str) -> str:
    names = dict.fromkeys(name for panel in panels for name in panel.curves)
    colours, width = dict(zip(names, _COLOURS, strict=False)), _WIDTH * len(panels)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{_HEIGHT}"'
        f' viewBox="0 0 {width} {_HEIGHT}" font-family="sans-serif" font-size="12" fill="#222">',
        '<rect width="100%" height="100%" fill="#fff"/>',
    ]
    for at, panel in enumerate(panels):
        parts += [f'<g transform="translate({at * _WIDTH})">', *_panel(panel, ticks, axis, colours), "</g>"]
    return "\n".join([*parts, "</svg>\n"])


def _text(x: float, y: float, text: str, anchor: str = "middle", more: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}"{more}>{escape(text)}</text>'


def _panel(panel: Panel, ticks: Sequence[str], axis: str, colours: dict[str, str]) -> Iterator[str]:
    ends = [0, 1, *(end for curve in panel.curves.values() for point in curve for end in point)]
    step = next(step for step in (1, 2, 5, 10, 20, 50, 100) if (max(ends) - min(ends)) / step <= 7)
    least, most = step * math.floor(min(ends) / step), step * math.ceil(max(ends) / step)

    def x(at: float) -> float:
        return _LEFT + (_RIGHT - _LEFT) * (at + 0.5) / len(ticks)

    def y(value: float) -> float:
        return _BOTTOM - (_BOTTOM - _TOP) * (value - least) / (most - least)

    yield _text(_LEFT, 24, panel.title, "start", ' font-weight="bold"')
    for level in range(least, most + 1, step):
        yield f'<path d="M{_LEFT} {y(level):.1f}H{_RIGHT}" stroke="{"#e4e4e4" if level else "#888"}"/>'
        yield _text(_LEFT - 6, y(level) + 4, str(level), "end")
    yield from (_text(x(at), _BOTTOM + 17, tick) for at, tick in enumerate(ticks))
    yield _text((_LEFT + _RIGHT) / 2, _BOTTOM + 35, axis, more=' fill="#666"')
    for number, (name, curve) in enumerate(panel.curves.items()):
        # A little apart, or one interval would hide another.
        points = [(x(at) + 6 * number - 3 * (len(panel.curves) - 1), one) for at, one in enumerate(curve)]
        line = "L".join(f"{across:.1f} {y(one.value):.1f}" for across, one in points)
        bars = "".join(f"M{across:.1f} {y(one.low):.1f}V{y(one.high):.1f}" for across, one in points)
        row = _BOTTOM + 58 + 18 * number
        yield f'<g stroke="{colours[name]}" fill="{colours[name]}"><path d="{bars}" opacity=".6"/>'
        yield f'<path d="M{line}M{_LEFT} {row}h20" fill="none" stroke-width="2"/>'
        yield from (f'<circle cx="{across:.1f}" cy="{y(one.value):.1f}" r="2.5"/>' for across, one in points)
        yield f"</g>{_text(_LEFT + 27, row + 4, name, 'start')}"
