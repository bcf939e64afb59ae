"""What a table's time columns count, and their values."""

import logging
import re
from collections.abc import Sequence

from actline.core.errors import ActlineError
from actline.core.timeline import Unit
from actline.formats.options import ReadOptions
from actline.formats.tables.columns import FRAMES, MINUTES_AND_SECONDS, is_clock, unit_of
from actline.formats.tables.reading import Table
from actline.formats.tables.times import SECONDS_IN, decimal_mark, parse_number, parse_time

log = logging.getLogger(__name__)

_ONLY_DIGITS_AND_DOTS = re.compile(r"[0-9.]*")
_UNIT_WORDS = ("ms", "milliseconds", "seconds", "minutes", FRAMES)
_LONGEST_VIDEO_S = 7 * 24 * 3600


class Clock:
    """Reads some time columns of one table, in seconds or, if `unit` is frames, as frame numbers.

    Attributes:
        is_guessed: Whether plain whole numbers are taken for seconds only because nothing says otherwise.
        unit_column: The column in which each row states the unit, if there is one.
    """

    def __init__(self, table: Table, names: Sequence[str], options: ReadOptions) -> None:
        self._table = table
        self._options = options
        stated = [unit_of(name, table.headers[name]) for name in names]
        self.unit_column = next((name for name in ("unit", "units") if _names_a_unit(table.columns.get(name, ()))), "")
        words = [table[self.unit_column][0] if self.unit_column else "", options.unit or ""]
        given = [FRAMES if word == FRAMES else SECONDS_IN.get(word) for word in words]
        shared = next(filter(None, [*stated, *given]), None)
        self._units = {name: unit or shared or 1.0 for name, unit in zip(names, stated, strict=True)}
        self._is_unstated = shared is None
        whole = "".join("".join(table[name]) for name in names)
        self._has_clocks = ":" in whole
        self._is_plain = bool(_ONLY_DIGITS_AND_DOTS.fullmatch(whole))
        is_simple = self._is_plain and ("." not in whole or set(self._units.values()) == {1})
        cells = set() if is_simple else {cell for name in names for cell in table[name]}
        self._decimal = decimal_mark(cells)
        self._has_two_parts = any(cell.count(":") == 1 for cell in cells)
        counts_frames = all(unit == FRAMES for unit in self._units.values()) and not self._has_clocks
        self.unit: Unit = FRAMES if counts_frames else "seconds"
        self.is_guessed = self._is_unstated and whole.isdecimal()

    def values(self, name: str, faults: dict[int, str]) -> list[float]:
        """Returns a column's times. For a cell that is none, adds why to `faults`, by row."""
        cells = self._table[name]
        values = self._plain_values(name)
        if values is None:
            known: dict[str, float] = {}
            values = []
            for row, cell in enumerate(cells):
                try:
                    values.append(known[cell] if cell in known else known.setdefault(cell, self._value(cell, name)))
                except ActlineError as error:
                    faults.setdefault(row, f"{self._table.origin(row)}: {error}")
                    values.append(0)
        if self._is_unstated and not self._has_clocks and (latest := max(values, default=0)) > _LONGEST_VIDEO_S:
            raise ActlineError(
                f"{self._table.origin(values.index(latest))}: {latest:.0f} seconds are over a week. Count from the "
                "video's start, or pass --unit if they are frames or milliseconds."
            )
        return values

    def warn_of_a_guess(self, times: Sequence[float]) -> None:
        if self.is_guessed and max(times, default=0) >= 1000:
            place = self._table.sheet.place
            log.warning("%s: times are read as seconds. If they are frames or milliseconds, pass --unit.", place)

    def _plain_values(self, name: str) -> list[float] | None:
        """The quick way, for seconds such as 1.5 and for whole frames."""
        if not self._is_plain or self._promises_clocks(name):
            return None
        try:
            if self.unit == FRAMES:
                return list(map(int, self._table[name]))
            return list(map(float, self._table[name])) if self._units[name] == 1 else None
        except ValueError:
            return None

    def _promises_clocks(self, name: str) -> bool:
        return self._is_unstated and is_clock(name, self._table.headers[name])

    def _value(self, text: str, name: str) -> float:
        unit = self._units[name]
        header = self._table.headers[name]
        if not text:
            raise ActlineError(f"'{header}' is empty. Fill it in; a point event ends when it starts.")
        decimal = self._decimal
        if decimal is None:
            # Frames and milliseconds are whole, so a mark in them is for thousands.
            is_thousands = unit in (FRAMES, 0.001)
            decimal = "neither" if is_thousands else self._table.likely_decimal if "," in text else "."
        number = parse_number(text, decimal)
        if number is None:
            return self._time(text, header, decimal)
        if self._promises_clocks(name) and number and not (self._has_clocks and text.isdecimal() and number < 60):
            return _minutes_and_seconds(text, header)
        if self._has_two_parts and self._is_unstated and re.fullmatch(r"\d+[.,][0-5]\d", text):
            raise ActlineError(f"'{text}' stands among times like 1:30. Write it with a colon too.")
        if not isinstance(unit, str):
            return number if unit == 1 else round(number * unit, 9)
        if not number.is_integer():
            raise ActlineError(f"'{header}' is {text}, which is no frame number. Check the header and --unit.")
        if self.unit == FRAMES:
            return int(number)
        if self._options.fps is None:
            raise ActlineError(f"'{header}' counts frames, and other cells hold times. Pass --fps.")
        return (number + (name == "end" and self._options.last_frame == "included")) / self._options.fps

    def _time(self, text: str, header: str, decimal: str | None) -> float:
        seconds = None if self.unit == FRAMES else parse_time(text, decimal, self._options.fps)
        if seconds is None:
            since = "the time since the video began, as 90.5 or 1:30.5"
            raise ActlineError(
                f"'{header}' is '{text[:60]}'. Write {'a frame number' if self.unit == FRAMES else since}."
            )
        if self._has_two_parts and seconds >= 24 * 3600 and re.fullmatch(r"\d+:\d\d:00", text):
            raise ActlineError(f"'{text}' is how Excel rewrites {text[:-3]}. Write 0:{text[:-3]} for minutes.")
        return seconds


def _names_a_unit(cells: Sequence[str]) -> bool:
    return len(set(cells)) == 1 and cells[0] in _UNIT_WORDS


def _minutes_and_seconds(text: str, header: str) -> float:
    """Reads 1.30 under "mm.ss", also as 1.3, to which a spreadsheet shortens it."""
    parts = re.fullmatch(r"(\d{1,5})(?:[.,]([0-5]\d?))?", text)
    promised = MINUTES_AND_SECONDS.search(header)
    if not parts or not promised or promised[1] == ":":
        raise ActlineError(f"'{text}' under '{header}' is no time such as 1:30. Write a colon, or pass --unit.")
    return 60 * int(parts[1]) + int((parts[2] or "").ljust(2, "0"))
