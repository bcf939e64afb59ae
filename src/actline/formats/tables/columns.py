"""What the columns of a table of segments are called, and the unit that a header gives."""

import re
from typing import Final

from actline.formats.options import ReadOptions
from actline.formats.tables.reading import header_key
from actline.formats.tables.times import SECONDS_IN

FRAMES: Final = "frames"
_CLOCKS = ["hhmmss", "hhmmssms", "hhmmssmmm", "hmmss", "mmss", "mmssms", "minsec", "ssmsec", "tc", "timecode"]
# Best first: where a table has times and frame numbers, as EPIC-Kitchens does, only the times are sure.
_UNITS = [*SECONDS_IN, *_CLOCKS, "", "frame", "frames", "frameno", "framenumber", "frameindex", "frameidx", "f"]


def _timed(*words: str) -> dict[str, str]:
    """Returns the unit's word in each header that can be made of these words, such as "Start time (s)"."""
    forms = ["{w}{u}", "{w}time{u}", "{w}timestamp{u}", "{w}timein{u}", "{w}in{u}", "time{w}{u}", "t{w}{u}", "{u}{w}"]
    headers: dict[str, str] = {}
    for unit in _UNITS:
        for header in (form.format(w=word, u=unit) for word in words for form in forms):
            if len(unit) > 1 or not unit or header.endswith(unit):  # "send" is not "end, in seconds"
                headers.setdefault(header, unit)
    return headers


_MOMENTS = {
    # Noldus's Observer and EthoVision.
    "timerelativesf": "s",
    "timerelativehmsf": "hhmmss",
    "trialtime": "s",
    "recordingtime": "s",
    **{f"{word}{link}{unit}": unit for unit in _UNITS for word in ("time", "timestamp") for link in ("", "in")},
    **{unit: unit for unit in ("seconds", "sec", "secs", "ms", "milliseconds", "timecode")},
    "t": "",
    **{f"frame{tail}": "frame" for tail in ("", "s", "no", "nr", "num", "number", "index", "idx", "id")},
    "nframe": "frame",
}
_TIMES = {
    "time": _MOMENTS,
    "start": _timed("start", "begin", "onset", "from", "first"),
    "end": _timed("end", "stop", "offset", "finish", "to", "last"),
    "duration": _timed("duration", "dur", "length") | {"durationsf": "s"},
}
_NAMES = ["", "name", "file", "filename", "path", "id", "uid", "url"]
_SURE_LABELS = ["label", "action", "activity", "behavior", "behaviour"]
MINUTES_AND_SECONDS = re.compile(r"(?<![a-z:])(?:mm?|min)([.,:])(?:ss?|sec)\b(?![.,:])", re.IGNORECASE)
_MAY_BE_VIDEO = re.compile(
    "name|(observation|sequence|seq|session|trial|take|sample|scene|run|source)(id|name|no|number)?"
)
_VIDEO_WORDS = re.compile("video|youtube|movie|footage|^(vid|clip|yt)(id|name|no)")
COLUMNS = {
    "video": [word + tail for word in ("video", "file", "media", "recording", "movie", "clip") for tail in _NAMES]
    + ["path", "vid", "sourcefile", "url", "youtubeid", "ytid", "observationid", "observationname"],
    "label": [
        word + tail
        for tail in ("", "name", "label", "type", "class", "s", "id")
        for word in (*_SURE_LABELS, "class", "verb", "event", "category")
    ]
    + ["annotation", "gesture", "phase", "step", "state", "task", "code", "tag"],
    **{name: list(headers) for name, headers in _TIMES.items() if name != "time"},
    "track": ["track", "tier", "tiername", "layer"],
    "confidence": ["confidence", "score", "probability", "prob", "conf"],
}
TIME = {"time": list(_MOMENTS)}
"""The column of a table that has one moment a row."""
PEOPLE = ["subject", "actor", "person", "participant", "individual", "animal", "speaker", "patient", "performer"]
REMARKS = ["id", "index", "note", "notes", "comment", "comments", "remark", "remarks", "description", "modifiers"]


def unit_of(name: str, header: str) -> float | str | None:
    """Returns what a time column's header says that its numbers count: so many seconds, FRAMES, or None."""
    unit = "" if MINUTES_AND_SECONDS.search(header) else _TIMES[name].get(header_key(header), "")
    return FRAMES if unit.startswith("f") else 1.0 if unit == "ssmsec" else SECONDS_IN.get(unit)


def is_clock(name: str, header: str) -> bool:
    """Says whether a header promises times such as 1:30."""
    is_named = _TIMES[name].get(header_key(header)) in set(_CLOCKS) - {"ssmsec"}
    return is_named or bool(MINUTES_AND_SECONDS.search(header))


def is_surely_label(header: str) -> bool:
    """Says whether a header can only mean the action, which "event" or "category" need not."""
    return header_key(header) in {word + tail for word in _SURE_LABELS for tail in ("", "name", "label", "s")}


def speaks_of_video(header: str) -> bool:
    return bool(_VIDEO_WORDS.search(header_key(header)))


def may_be_video(header: str) -> bool:
    return bool(_MAY_BE_VIDEO.fullmatch(header_key(header)))


def named_columns(options: ReadOptions) -> dict[str, list[str]]:
    """Returns `COLUMNS`, with those first that the user has named."""
    named = {"label": options.label_column, "video": options.video_column}
    chosen = {name: [header, name] for name, header in named.items() if header}
    return chosen | {name: aliases for name, aliases in COLUMNS.items() if name not in chosen}


def is_person(header: str) -> bool:
    """Says whether a column names who is in the video."""
    return re.sub("(id|name|no|number)$", "", header_key(header)) in PEOPLE


def is_time(header: str) -> bool:
    return any(header_key(header) in headers for headers in _TIMES.values())
