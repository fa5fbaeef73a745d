"""The segments of one DASH representation, from its SegmentTemplate, SegmentList or SegmentBase."""

import math
import re
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from ..files.lenient_xml import Element, children
from ..found import Found
from .renditions import whole_number

_IDENTIFIER = re.compile(r"\$(\w*)(?:%(0?\d{0,2}[diuxXo]))?\$", re.ASCII)


class Span(NamedTuple):
    """A period's time, in seconds from its start."""

    length: Fraction | None
    edge: Fraction | None = None  # where a live stream stands
    window: Fraction = Fraction(0)


class _Run(NamedTuple):
    """Segments of equal duration, in the timescale's units."""

    number: int
    time: int
    duration: int
    repeats: int


def segment_urls(levels: list[Element], base: str, span: Span, found: Found) -> Iterator[str]:
    """`levels` runs from the manifest down to the representation; each inherits from those before it."""
    for kind in "SegmentTemplate", "SegmentList", "SegmentBase":
        if elements := [element for level in levels if (element := level.find(f"{{*}}{kind}")) is not None]:
            break
    own = levels[-1]
    if own.find("{*}SegmentList") is not None:
        kind, elements = "SegmentList", [element for level in levels for element in children(level, "SegmentList")]
    settings = {name: value for element in elements for name, value in element.items()}
    for element in _inherited(elements, "Initialization") + _inherited(elements, "RepresentationIndex"):
        yield element.get("sourceURL") or base
    if kind == "SegmentTemplate":
        timeline = [step for element in _inherited(elements, "SegmentTimeline") for step in children(element, "S")]
        yield from _from_template(own, settings, _numbered(settings, timeline, span, found))
    elif kind == "SegmentList":
        yield from _from_list(_inherited(elements, "SegmentURL"), settings, base, span)
    elif not base.endswith("/"):
        yield base


def _inherited(elements: list[Element], name: str) -> list[Element]:
    return next((listed for element in reversed(elements) if (listed := children(element, name))), [])


def _from_template(own: Element, settings: dict[str, str], numbered: Iterator[tuple[int, int]]) -> Iterator[str]:
    values: dict[str, str | int] = {
        "": "$",
        "RepresentationID": own.get("id", ""),
        "Bandwidth": whole_number(own.get("bandwidth")),
    }
    yield _filled(settings.get("initialization", ""), values)
    for number, time in numbered:
        for key in "media", "index":
            if key in settings:
                yield _filled(settings[key], values | {"Number": number, "Time": time})


def _from_list(listed: list[Element], settings: dict[str, str], base: str, span: Span) -> Iterator[str]:
    if span.edge is not None:
        seconds = Fraction(whole_number(settings.get("duration")), max(1, whole_number(settings.get("timescale"))))
        listed = listed[-math.ceil(span.window / (seconds if seconds > 0 else 2)) :]
    for element in listed:
        yield element.get("media") or base
        if index := element.get("index"):
            yield index


def _filled(template: str, values: dict[str, str | int]) -> str:
    def fill(identifier: re.Match[str]) -> str:
        value = values.get(identifier[1], identifier[0])
        return f"%{identifier[2] or 'd'}" % value if isinstance(value, int) else value[:1000]

    return _IDENTIFIER.sub(fill, template[:10_000])


def _numbered(settings: dict[str, str], timeline: list[Element], span: Span, found: Found) -> Iterator[tuple[int, int]]:
    """Each segment's number and time."""
    scale = max(1, whole_number(settings.get("timescale")))
    origin = whole_number(settings.get("presentationTimeOffset"))
    first = whole_number(settings.get("startNumber"), 1)
    duration = whole_number(settings.get("duration"))
    last = whole_number(settings.get("endNumber"), -1)

    def fitting(time: int, duration: int) -> int:
        """How many segments from `time` on lie in the period, and in a live one are finished."""
        counts = [] if span.length is None else [math.ceil((origin + span.length * scale - time) / duration)]
        counts += [] if span.edge is None else [math.floor((origin + span.edge * scale - time) / duration)]
        if not counts and last < 0:
            found.fell_short("it does not say how long it plays")
        return max(0, min(counts, default=last - first + 1 if last >= 0 else 1))

    runs = [] if timeline else [_Run(first, origin, max(1, duration), fitting(origin, duration) if duration > 0 else 1)]
    number, time = first, 0
    for step, following in zip(timeline, [*timeline[1:], None], strict=False):
        number, time = whole_number(step.get("n"), number), whole_number(step.get("t"), time)
        duration = max(1, whole_number(step.get("d")))
        if (count := whole_number(step.get("r")) + 1) <= 0:  # repeats up to the next step, or the end
            until = None if following is None else following.get("t")
            count = max(0, -((time - whole_number(until)) // duration)) if until else fitting(time, duration)
        runs.append(_Run(number, time, duration, count))
        number, time = number + count, time + count * duration

    since = runs[-1].time + runs[-1].duration * runs[-1].repeats - span.window * scale
    for run in runs:
        skipped = 0 if span.edge is None else max(0, math.ceil((since - run.time) / run.duration))
        for index in range(skipped, run.repeats):
            if 0 <= last < run.number + index:
                return
            yield run.number + index, run.time + index * run.duration
