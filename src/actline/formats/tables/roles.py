"""Which of a table's columns is the label and which the video, where the headers alone leave a doubt."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from actline.core.errors import ActlineError
from actline.core.names import VIDEO_SUFFIXES, video_name
from actline.formats.options import ReadOptions
from actline.formats.tables.columns import COLUMNS, is_person, is_surely_label, is_time, may_be_video, speaks_of_video
from actline.formats.tables.reading import Table, header_key
from actline.formats.tables.times import looks_like_time

ONE_VIDEO = "none"


def with_its_label(table: Table, options: ReadOptions, apart_from: Sequence[str] = ()) -> Table:
    """Of several columns that may be the label, takes the one that surely is, and names before numbers."""
    aliases = COLUMNS["label"]
    rivals = [
        name
        for name, header in table.headers.items()
        if name not in ("label", *apart_from) and header_key(header) in aliases and any(table[name])
    ]
    if options.label_column or (header_key(table.headers["label"]) == "label" and any(table["label"])):
        return table

    def merit(name: str) -> tuple[bool, bool]:
        return not all(map(looks_like_time, set(table[name]) - {""})), is_surely_label(table.headers[name])

    best, *others = sorted(["label", *rivals], key=merit, reverse=True)
    for other in (name for name in others if merit(name) == merit(best)):
        if not len(set(table[best])) == len(set(table[other])) == len(set(zip(table[best], table[other], strict=True))):
            raise ActlineError(
                f"{table.sheet.place}: the action could be '{table.headers[best]}' or '{table.headers[other]}'. "
                "Choose with --label-column."
            )
    is_counter = len(table) > 1 and all(cell == str(row) for row, cell in enumerate(table[best], 1))
    unknown = (name for name in table.columns if name not in (*COLUMNS, "time"))
    if is_counter and not merit(best)[1] and (texts := [name for name in unknown if merit(name)[0]]):
        raise ActlineError(
            f"{table.sheet.place}: '{table.headers[best]}' only counts the rows. Name the action's column with "
            f"--label-column, such as '{table.headers[texts[0]]}'."
        )
    return _renamed(table, {"label": table.headers["label"].casefold(), best: "label"})


def with_its_video(table: Table, starts: Sequence[float], options: ReadOptions) -> Table:
    """Without a video column, takes one that holds file names, and refuses one that may tell videos apart."""
    if options.video_column and options.video_column != ONE_VIDEO and "video" not in table.headers:
        raise ActlineError(f"{table.sheet.place} has no column '{options.video_column}'. Check --video-column.")
    if "video" in table.columns or options.video_column:
        return table
    for name, header in table.headers.items():
        values = set(table[name]) - {""}
        if name in COLUMNS or name == "time" or is_time(header) or not values:
            continue
        if all(PurePosixPath(value).suffix.lower() in VIDEO_SUFFIXES for value in values):
            return _renamed(table, {name: "video"})
        if len(values) > 1 and not is_person(header) and (speaks_of_video(header) or _restarts(table, name, starts)):
            raise ActlineError(
                f"{table.sheet.place}: '{header}' seems to tell videos apart. If so, pass --video-column '{header}'. "
                f"If all rows are of one video, pass --video-column {ONE_VIDEO}."
            )
    return table


def rows_by_video(table: Table, faults: dict[int, str]) -> list[list[int]]:
    """Groups the rows. Where each name is written only once, as in merged cells, it holds for the rows below."""
    cells = table["video"]
    tidy = {name: video_name(name) for name in set(cells) - {""}}
    if not tidy:
        return [list(range(len(table)))] if cells else []
    if len(tidy) == len(cells) - cells.count(""):
        cells = list(itertools.accumulate(cells, _or_above))
    videos: dict[str, list[int]] = {}
    end = 0
    for name, run in itertools.groupby(cells):
        rows = range(end, end := end + len(list(run)))
        if name:
            videos.setdefault(tidy[name], []).extend(rows)
        else:
            faults.update({row: f"{table.origin(row)}: the video is not named. Fill it in." for row in rows})
    return list(videos.values())


def _or_above(above: str, cell: str) -> str:
    return cell or above


def _restarts(table: Table, name: str, starts: Sequence[float]) -> bool:
    """Says whether a column's values come in blocks, time goes back between them, and they are no kinds of action."""
    cells = table[name]
    edges = [row for row in range(1, len(cells)) if cells[row] != cells[row - 1]]
    if "" in cells or len(edges) + 1 != len(set(cells)):
        return False
    if 2 * sum(starts[row] <= starts[row - 1] for row in edges) <= len(edges):
        return False
    is_kind = len(set(zip(cells, table["label"], strict=True))) == len(set(table["label"]))
    return may_be_video(table.headers[name]) or (len(set(cells)) < len(cells) and not is_kind)


def _renamed(table: Table, names: dict[str, str]) -> Table:
    columns = {names.get(name, name): cells for name, cells in table.columns.items()}
    return replace(table, columns=columns, headers={names.get(name, name): h for name, h in table.headers.items()})
