"""WebVTT and SRT. A cue's text is the label, and a WebVTT voice is the track.

pysubs2 is not used, because it drops voices and line numbers. The tests check this module against it.
"""

import html
import re
from collections.abc import Sequence
from pathlib import Path

from actline.core.errors import ActlineError, Problems
from actline.core.timeline import MODEL_SOURCE, Segment, Timeline
from actline.formats.file import AnnotationFile
from actline.formats.options import ReadOptions
from actline.formats.tables.sheets import tidy_text
from actline.formats.tables.times import parse_time

_TIMING = re.compile(r"([\d:.,]+)\s*-->\s*([\d:.,]+)(\s.*)?")
_VOICE = re.compile(r"<v(?:\.[\w.-]+)?\s([^<>]*)>")
_TAG = re.compile(r"</?[A-Za-z\d][^<>]*>|\{\\[^{}]*\}")
_VIDEO_NOTE, _DURATION_NOTE = "NOTE actline video: ", "NOTE actline duration: "
# Players show a cue's text and not its name, so a guess says in both what it is.
_GUESS = " (predicted)"


def read(file: AnnotationFile, options: ReadOptions) -> list[Timeline] | None:
    lines = [*map(str.strip, file.text.split("\n")), ""]
    cues = [i for i, line in enumerate(lines) if "-->" in line and not line.startswith("NOTE")]
    segments, problems = [], []
    for i, following in zip(cues, [*cues[1:], len(lines)], strict=False):
        body = lines[i + 1 : following]
        # Where no empty line ends the cue, the next one's number follows its text.
        body = body[: body.index("")] if "" in body else body[:-1] if body[1:] and body[-1].isdigit() else body
        origin = f"{file.path}:{i + 1}"
        words = " ".join(body)
        timing = _TIMING.fullmatch(lines[i])
        start, end = (parse_time(timing[1]), parse_time(timing[2])) if timing else (None, None)
        voice = _VOICE.search(words)
        label = tidy_text(html.unescape(_TAG.sub("", words)))
        if start is None or end is None or end < start:
            problems.append(f"{origin}: '{lines[i][:80]}' is no time span. Write 00:01:02.500 --> 00:01:04.000.")
        elif label:
            guessed = label.endswith(_GUESS) or re.fullmatch(rf"{MODEL_SOURCE}-\d+", lines[i - 1])
            source = MODEL_SOURCE if guessed else ""
            label = label.removesuffix(_GUESS)
            segments.append(Segment(start, end, label, html.unescape(voice[1]) if voice else "", None, source, origin))
    if problems:
        raise Problems(problems)
    return [Timeline(segments, html.unescape(_note(lines, _VIDEO_NOTE)), parse_time(_note(lines, _DURATION_NOTE)))]


def _note(lines: list[str], start: str) -> str:
    return next((line.removeprefix(start) for line in lines[:6] if line.startswith(start)), "")


def write(timelines: Sequence[Timeline], path: Path, fps: float | None) -> bytes:
    (timeline,) = timelines
    blocks = ["WEBVTT", *([_VIDEO_NOTE + _escaped(timeline.video)] if timeline.video else [])]
    if timeline.duration is not None and not timeline.is_watched:
        blocks.append(_DURATION_NOTE + _clock(timeline.duration))
    for i, s in enumerate(timeline, 1):
        if "\n" in s.label:
            raise ActlineError(f"The label {s.label!r} has a line break, which {path} would lose. Rename it.")
        name = f"{s.source}-{i}" if s.source else i
        voice = f"<v {_escaped(s.track)}>" if s.track else ""
        blocks.append(f"{name}\n{_clock(s.start)} --> {_clock(s.end)}\n{voice}{_escaped(s.label)}{_GUESS * s.is_guess}")
    return ("\n\n".join(blocks) + "\n").encode()


def _escaped(text: str) -> str:
    return html.escape(text, quote=False).replace("{\\", "&#123;\\")


def _clock(time_s: float) -> str:
    minutes, ms = divmod(round(time_s * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{ms / 1000:06.3f}"
