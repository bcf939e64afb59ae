"""What the lines above the header of an EthoVision export say of its video."""

import re

from actline.formats.tables.reading import Table, header_key

_TIME_OF_DAY = re.compile(r"(\d{1,2}):(\d\d):(\d\d(?:[.,]\d+)?) *(pm|am)?", re.IGNORECASE)
_DAY_S = 24 * 3600


def video_of(table: Table) -> str:
    return table.preamble.get("Video file", "")


def lead_of(table: Table) -> float:
    """Returns the seconds from the start of the video to that of the trial, from which the rows count."""
    video, trial = (_TIME_OF_DAY.search(table.preamble.get(key, "")) for key in ("Video start time", "Start time"))
    if not video or not trial or header_key(table.headers.get("time", "")) != "trialtime":
        return 0
    return round((_seconds(trial) - _seconds(video) + _DAY_S / 2) % _DAY_S - _DAY_S / 2, 6)


def _seconds(time: re.Match[str]) -> float:
    hours = int(time[1]) % 12 + 12 * (time[4].lower() == "pm") if time[4] else int(time[1])
    return 3600 * hours + 60 * int(time[2]) + float(time[3].replace(",", "."))
