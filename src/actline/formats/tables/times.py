"""Numbers and times as people type them: decimal commas, thousands marks, units and clock times."""

import re
from collections.abc import Iterable

from actline.core.errors import ActlineError
from actline.core.grid import to_seconds

_PLAIN = re.compile(r"[-+]?(\d+(?:[.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?P<mark>[.,'’\s])\d{3}((?P=mark)\d{3})*(?P<fraction>(?!(?P=mark))[.,]\d+)?")
_EITHER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_CLOCK = re.compile(r"(?:(\d+):(?=[0-5]?\d:))?(\d+):([0-5]?\d(?:[.,]\d+)?)(?:\s*([ap])m)?", re.IGNORECASE)
_TIMECODE = re.compile(r"(\d+):([0-5]\d):([0-5]\d)([:;])(\d{1,3})")
_AMOUNT = re.compile(r"([\d.,]+)\s*([a-z]+)\.?\s*", re.IGNORECASE)
_LONGEST = 100

SECONDS_IN = {
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds"], 1.0),
    **dict.fromkeys(["ms", "msec", "millis", "millisecond", "milliseconds"], 0.001),
    **dict.fromkeys(["m", "min", "mins", "minute", "minutes"], 60.0),
    **dict.fromkeys(["h", "hr", "hour", "hours"], 3600.0),
}


def decimal_mark(cells: Iterable[str]) -> str | None:
    """Returns the decimal mark that some numbers show: "." or ",", "" if they use both, None if they don't tell."""
    marks: set[str] = set()
    for cell in cells:
        if grouped := _GROUPED.fullmatch(cell):
            marks.update((grouped["fraction"] or "")[:1])
        elif _PLAIN.fullmatch(cell):
            marks.update(mark for mark in ".," if mark in cell)
    return None if not marks else marks.pop() if len(marks) == 1 else ""


def parse_number(text: str, decimal: str | None = None) -> float | None:
    """Returns a number, or None if the text is not one. `decimal` settles what "1,234" and "1.234" mean."""
    if _EITHER.fullmatch(text):
        if "," in text and not decimal:
            raise ActlineError(f"'{text}' could be {text.replace(',', '.')} or {text.replace(',', '')}. Write one.")
        if (decimal or ".") in text:
            return float(text.replace(",", "."))
    if grouped := _GROUPED.fullmatch(text):
        return float(text.replace(grouped["mark"], "").replace(",", "."))
    return float(text.replace(",", ".")) if _PLAIN.fullmatch(text) else None


def parse_time(text: str, decimal: str | None = None, fps: float | None = None) -> float | None:
    """Returns the seconds in a time that shows its unit, such as 1:30, 0:01:30.5 or 1m 30s; else None."""
    if len(text) > _LONGEST:
        return None
    if clock := _CLOCK.fullmatch(text):
        hours, minutes, seconds = (float(part.replace(",", ".")) for part in clock.groups("0")[:3])
        if clock[4] and not clock[1]:
            return None
        if clock[4]:  # a spreadsheet shows 0:01:30 as 12:01:30 AM
            hours = hours % 12 + 12 * (clock[4].lower() == "p")
        return round(3600 * hours + 60 * minutes + seconds, 9)
    if code := _TIMECODE.fullmatch(text):
        return _timecode(code, fps)
    amounts = [(parse_number(n, decimal), SECONDS_IN.get(unit.lower())) for n, unit in _AMOUNT.findall(text)]
    known = [amount * scale for amount, scale in amounts if amount is not None and scale]
    return round(sum(known), 9) if known and len(known) == len(amounts) and not _AMOUNT.sub("", text) else None


def looks_like_time(text: str) -> bool:
    """Tells whether text is a number or a time, whatever its value."""
    return any(pattern.fullmatch(text) for pattern in (_PLAIN, _GROUPED, _CLOCK, _TIMECODE))


def _timecode(code: re.Match[str], fps: float | None) -> float:
    minutes = 60 * int(code[1]) + int(code[2])
    if len(code[5]) == 3 and code[4] == ":":  # milliseconds, as Datavyu writes them
        if fps and fps > 100 and 0 < int(code[5]) < fps:
            raise ActlineError(f"'{code[0]}' could end in milliseconds or in frames. Write milliseconds after a dot.")
        return round(60 * minutes + int(code[3]) + int(code[5]) / 1000, 9)
    if fps is None:
        raise ActlineError(f"'{code[0]}' is a timecode, which ends in a frame number. Pass --fps.")
    nominal = round(fps)
    if int(code[5]) >= nominal:
        raise ActlineError(f"'{code[0]}' is no timecode at {fps:g} fps. Write milliseconds after a dot.")
    # Drop-frame timecode, marked by ";", skips two numbers in 30 at each minute but every tenth.
    dropped = nominal // 15 * (minutes - minutes // 10) if code[4] == ";" else 0
    return to_seconds((60 * minutes + int(code[3])) * nominal + int(code[5]) - dropped, fps)
