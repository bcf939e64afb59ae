"""Tables of predicted classes, with a row for each video or for each chunk."""

import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from actline.core.errors import Problems
from actline.core.files import PathLike
from actline.core.names import video_name
from actline.formats import adl
from actline.formats.tables.columns import COLUMNS
from actline.formats.tables.reading import find_tables, missing_header
from actline.formats.tables.sheets import read_sheets
from actline.formats.tables.writing import table_bytes

UNREADABLE, NOBODY, SHORT = "cannot be read", "nobody was found", "shorter than a window"

_COLUMNS = {
    "video": [*COLUMNS["video"], "vid_id"],
    "predicted": ["predicted", "prediction", "pred", "pred1", "predicted label"],
    "truth": ["truth", "true label", *COLUMNS["label"]],
    "chunk": ["chunk"],
}


class Prediction(NamedTuple):
    """What a video was taken for.

    Attributes:
        label: "" if the video could not be read.
        confidence: From 0 to 1, where known.
        chunks: What each of its chunks was taken for.
        truth: Its true label, or "".
        note: What was wrong with the video, or "".
    """

    video: str
    label: str
    confidence: float | None = None
    chunks: tuple[str, ...] = ()
    truth: str = ""
    note: str = ""


def predictions_table(predictions: Iterable[Prediction], suffix: str) -> bytes:
    """Returns the content of a table with a row for each video."""
    rows = [(p.video, p.label, p.confidence and round(p.confidence, 4), p.truth, p.note) for p in predictions]
    header = ("video", "predicted", "confidence", "truth", "note")
    keep = [i for i, name in enumerate(header) if name != "truth" or any(row[i] for row in rows)]
    return table_bytes([header[i] for i in keep], ([row[i] for i in keep] for row in rows), suffix)


def read_predictions(path: PathLike) -> list[Prediction]:
    """Reads our table or the MMGen authors'. A video with several rows takes the label of most of its chunks.

    In a table without a column of predictions, the labels are the predictions.
    """
    videos: dict[str, tuple[str, dict[str, str]]] = {}
    problems = []
    sheets = read_sheets(Path(path))
    tables = find_tables(sheets, _COLUMNS, ["video", "predicted"]) or find_tables(sheets, _COLUMNS, ["video", "truth"])
    if not tables:
        raise missing_header(path, sheets, _COLUMNS, ["video", "predicted"])
    for row in (row for table in tables for row in table.rows):
        cells = (row["predicted"], row["truth"]) if "predicted" in row else (row["truth"], "")
        predicted, truth = (unicodedata.normalize("NFC", cell) for cell in cells)
        name = video_name(row["video"])
        if adl.parse_name(name.rpartition("/")[2]):
            predicted, truth = _class_name(predicted), _class_name(truth)
        known, chunks = videos.setdefault(name, (truth, {}))
        if not name:
            problems.append(f"{row.origin}: the video has no name. Give it, or remove the row.")
        elif known != truth:
            problems.append(f"{row.origin}: {name} is truly both '{known}' and '{truth}'. Correct one.")
        elif chunks.setdefault(row["chunk"], predicted) != predicted:
            problems.append(f"{row.origin}: {name} has two predictions. Remove one, or number them in a column chunk.")
    if problems or not videos:
        raise Problems(problems or [f"{path} has no rows."])
    votes = {name: tuple(chunks.values()) for name, (_, chunks) in videos.items()}
    return [Prediction(name, max(v, key=v.count), None, v, videos[name][0]) for name, v in votes.items()]


def _class_name(cell: str) -> str:
    return adl.CLASSES[int(cell)] if cell.isdecimal() and int(cell) < len(adl.CLASSES) else cell
