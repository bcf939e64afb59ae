"""Praat's TextGrids, in the long and the short text form. Tiers are tracks, and an interval without text is a gap.

Both forms are the same numbers and quoted texts in the same order; Praat itself passes over everything else.
"""

import re
from collections.abc import Iterator

from actline.core.errors import ActlineError
from actline.core.timeline import NOT_LOOKED_AT, Segment, Timeline
from actline.formats.file import AnnotationFile
from actline.formats.options import ReadOptions

_TOKEN = re.compile(r'"((?:[^"]|"")*+)"|![^\n]*|\[[^]\n]*\]|(?<![^\s=])(-?\.?\d\S*)')


def read(file: AnnotationFile, options: ReadOptions) -> list[Timeline] | None:
    if "TextGrid" not in file.text[:200] or "ooTextFile" not in file.text[:200]:
        return None
    tokens = _tokens(file.text)

    def take(count: int) -> list[str]:
        if len(taken := [token for _, token in zip(range(count), tokens, strict=False)]) < count:
            raise ActlineError(f"{file.path} ends before its last tier does. Save it again in Praat.")
        return taken

    take(4)  # the two headings, and when it starts and ends
    segments = []
    for _ in range(int(next(tokens, 0))):
        kind, tier, _start, _end, count = take(5)
        for number in range(1, int(count) + 1):
            *times, text = take({"IntervalTier": 3, "TextTier": 2}[kind])
            if label := " ".join(text.split()):
                origin = f"{file.path}:{tier} {number}"
                segments.append(Segment(float(times[0]), float(times[-1]), label, tier, origin=origin))
    if next(tokens, None) is not None:
        raise ActlineError(f"{file.path} holds more than its sizes announce. Save it again in Praat.")
    return [Timeline(segments or [NOT_LOOKED_AT])]


def _tokens(text: str) -> Iterator[str]:
    for found in _TOKEN.finditer(text):
        if found[1] is not None:
            yield found[1].replace('""', '"')
        elif found[2]:
            yield found[2]
