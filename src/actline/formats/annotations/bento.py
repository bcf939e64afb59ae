"""Bento's .annot files. Channels are tracks."""

import re

from actline.core.errors import ActlineError
from actline.core.timeline import NOT_LOOKED_AT, Segment, Timeline
from actline.formats.file import AnnotationFile
from actline.formats.options import ReadOptions

_MOVIE = re.compile(r"^Movie file\(s\): *(\S.{0,500}?)(?:\.seq|(\.\w{2,4}))(?:\s|$)", re.MULTILINE)
_RATE = re.compile(r"^Annotation framerate: *(\d+\.?\d*)", re.MULTILINE)
_CHANNEL = "----------"


def read(file: AnnotationFile, options: ReadOptions) -> list[Timeline] | None:
    if not file.text.lstrip().startswith("Bento annotation file"):
        return None
    bouts = []
    channel = label = None
    for number, line in enumerate(map(str.strip, file.text.split("\n")), 1):
        origin = f"{file.path}:{number}"
        if line.endswith(_CHANNEL):
            channel = line.rstrip("-")
            label = None
        elif channel is None or not line or line.lower().split()[:2] == ["start", "stop"]:
            continue
        elif line.startswith(">"):
            label = line[1:].strip()
        elif label and len(cells := line.split()) == 3:
            bouts.append((cells, label, channel, origin))
        else:
            raise ActlineError(
                f"{origin}: '{line[:60]}' is not a start, a stop and a duration. Save it again in Bento."
            )
    # As in Bento, whole numbers are frames, which count from 1 and include the last. Others are seconds.
    is_frames = bool(bouts) and all(cell.isdecimal() for cells, *_ in bouts for cell in cells)
    segments = []
    for (start, stop, _), label, channel, origin in bouts:
        first, end = (max(int(start) - 1, 0), int(stop)) if is_frames else (float(start), float(stop))
        segments.append(Segment(first, end, label, channel, origin=origin))
    movie, rate = _MOVIE.search(file.text), _RATE.search(file.text)
    video = movie[1] + (movie[2] or "") if movie else ""
    timeline = Timeline(segments or [NOT_LOOKED_AT], video, unit="frames" if is_frames else "seconds")
    return [timeline.in_seconds(float(rate[1])) if rate and float(rate[1]) else timeline]
