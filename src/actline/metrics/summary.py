"""How often, for how long and how soon each action happens, and which follows which."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from actline.core.errors import ActlineError
from actline.core.grid import EPSILON, Floats, runs
from actline.core.labels import UNLABELLED
from actline.core.names import listing
from actline.core.tidy import Tidy
from actline.core.timeline import MODEL_SOURCE, Timeline
from actline.metrics.bouts import Bouts, VideoLane, lay_out

log = logging.getLogger(__name__)

_MOST_ROWS = 5_000_000
_FIRST_ACTION = 2


@dataclass(frozen=True)
class Summary:
    """What some timelines hold.

    Attributes:
        table: A row for each video or group, time bin, action and source.
        transitions: How often each action is the next after each other.
        by: The columns that name the video or the group.
    """

    table: Tidy
    transitions: Tidy
    by: Sequence[str]

    def to_pandas(self) -> Any:
        return self.table.to_pandas()

    def _repr_html_(self) -> str:
        return self.table._repr_html_()


def summarise_timelines(timelines: Sequence[Timeline], by: Sequence[str] = (), bin: float | None = None) -> Summary:
    """Pools the videos that agree in the columns `by`; without any, each video and subject stands alone."""
    if len(units := {timeline.unit for timeline in timelines}) > 1:
        raise ActlineError("The summary would mix seconds and frames. Pass --fps.")
    lanes, labels, bouts = lay_out(timelines)
    columns = _grouping(lanes, [name.casefold() for name in by])
    keys = [(*(_value(lane, column) for column in columns), lane.track) for lane in lanes]
    groups = {key: number for number, key in enumerate(dict.fromkeys(sorted(keys) if by else keys))}
    tally = _Tally(np.array([groups[key] for key in keys]), [*columns, "track"], list(groups), labels, bouts, bin)
    return Summary(tally.table("frames" if "frames" in units else "s"), tally.transitions(), columns)


def _grouping(lanes: Sequence[VideoLane], by: Sequence[str]) -> list[str]:
    known = list(
        dict.fromkeys(
            [
                "video",
                *["subject"] * any(lane.subject for lane in lanes),
                *(name for lane in lanes for name in lane.timeline.groups),
            ]
        )
    )
    for column in (column for column in by if column not in (*known, "track")):
        raise ActlineError(
            f"The timelines have no column '{column}'. They have {listing(known)}; a table given to --groups adds more."
        )
    for column in by:
        if missing := dict.fromkeys(
            lane.timeline.video for lane in lanes if column not in ("subject", "track") and not _value(lane, column)
        ):
            log.warning("%s have no %s, and are counted under an empty one.", listing(missing, 5), column)
    own = {"label", "source", "count", "share", "from", "to", "track"}
    return [column for column in by or known if column not in own]


def _value(lane: VideoLane, column: str) -> str:
    if column == "video":
        return lane.timeline.video
    return lane.subject if column == "subject" and lane.subject else lane.timeline.groups.get(column, "")


class _Tally:
    """Adds bouts up in cells of `(groups, bins, sources, labels)`."""

    def __init__(
        self,
        group_of_lane: NDArray[np.intp],
        names: Sequence[str],
        groups: Sequence[Sequence[str]],
        labels: Sequence[str],
        bouts: Bouts,
        bin: float | None,
    ) -> None:
        self._group_of_lane = group_of_lane
        self._groups = dict(zip(names, np.array(groups, object).T, strict=True))
        self._labels = np.array(labels, object)
        self._bouts = bouts
        self._is_binned = bin is not None
        self._ends = np.zeros(len(groups))
        np.maximum.at(self._ends, group_of_lane[bouts.lane], bouts.end)
        self._bin = bin or float(self._ends.max()) + 1
        self._bins = np.maximum(np.ceil(self._ends / self._bin - EPSILON), 1)
        if self._bins.max() * len(groups) * len(labels) > _MOST_ROWS:
            raise ActlineError(
                f"The summary would have over {_MOST_ROWS:,} rows. Use a longer --bin, or pool with --by."
            )
        self._shape = len(groups), int(self._bins.max()), 2, len(labels)

    def table(self, unit: str) -> Tidy:
        bouts = self._bouts
        first_bins = self._bin_of(bouts)
        cells = self._cells(bouts, first_bins)
        count = self._sum(cells)
        total = self._time(bouts)
        seen = bouts[self._labels[bouts.label] != UNLABELLED]
        watched = self._time(seen.merged(2 * seen.lane + seen.is_guess, True)).sum(-1, keepdims=True) + 0 * total
        watched[..., 1] = np.nan
        # The bouts of each lane's label are in time order, so the first in each cell is its earliest.
        firsts = runs(cells * len(self._group_of_lane) + bouts.lane)[0]
        delays = bouts.start[firsts] - first_bins[firsts] * self._bin
        shown = self._shown(count, total)
        with np.errstate(invalid="ignore", divide="ignore"):
            figures = {
                f"total_{unit}": total,
                f"mean_{unit}": self._sum(cells, bouts.end - bouts.start) / count,
                "share": total / watched,
                f"latency_{unit}": self._sum(cells[firsts], delays) / self._sum(cells[firsts]),
                f"watched_{unit}": watched,
            }
        group, place, source, label = shown
        columns = self._names(group, source)
        if self._is_binned:
            columns[f"bin_start_{unit}"] = _rounded(place * self._bin)
            columns[f"bin_end_{unit}"] = _rounded(np.minimum((place + 1) * self._bin, self._ends[group]))
        columns |= {"label": self._labels[label].tolist(), "count": count[shown].astype(int).tolist()}
        return Tidy(
            columns | {name: _rounded(values[shown], 4 if name == "share" else 3) for name, values in figures.items()}
        )

    def transitions(self) -> Tidy:
        """Passes over background, but not over time that was not watched or has another source."""
        bouts = self._bouts[self._bouts.label > 0]
        bouts = bouts[np.lexsort((bouts.end, bouts.start, bouts.lane))]
        before, after = bouts[:-1], bouts[1:]
        follows = (before.lane == after.lane) & (before.is_guess == after.is_guess)
        follows &= np.minimum(before.label, after.label) >= _FIRST_ACTION
        places = self._group_of_lane[before.lane], before.is_guess.astype(int), before.label, after.label
        shape = self._shape[0], 2, len(self._labels), len(self._labels)
        cells, counts = np.unique(np.ravel_multi_index(places, shape)[follows], return_counts=True)
        group, source, first, second = np.unravel_index(cells, shape)
        _, rows = np.unique(cells // shape[-1], return_inverse=True)
        pairs = {"from": self._labels[first].tolist(), "to": self._labels[second].tolist(), "count": counts.tolist()}
        return Tidy(
            self._names(group, source) | pairs | {"share": _rounded(counts / np.bincount(rows, counts)[rows], 4)}
        )

    def _names(self, group: NDArray[np.intp], source: NDArray[np.intp]) -> dict[str, list[Any]]:
        columns = {
            name: values[group].tolist() for name, values in self._groups.items() if name != "track" or values.any()
        }
        return columns | (
            {"source": np.array(["", MODEL_SOURCE], object)[source].tolist()} if self._bouts.is_guess.any() else {}
        )

    def _shown(self, count: Floats, total: Floats) -> tuple[NDArray[np.intp], ...]:
        """Every label of a group's track gets a row, in every bin, for each source that the group has."""
        occurs = (count + total).sum(1) > 0
        _, tracks = np.unique(self._groups["track"], return_inverse=True)
        on_track = np.array([occurs[tracks == track].any((0, 1)) for track in range(tracks.max() + 1)])[tracks]
        has_source = np.delete(occurs, 1, -1).any(-1)
        has_source[:, 0] |= ~occurs.any((1, 2))
        wanted = has_source[:, :, None] & on_track[:, None]
        wanted[..., 1] = occurs[..., 1]
        in_time = np.arange(self._shape[1]) < self._bins[:, None]
        order = np.argsort(self._labels)
        *places, label = np.nonzero((wanted[:, None] & in_time[:, :, None, None])[..., order])
        return *places, order[label]

    def _bin_of(self, bouts: Bouts) -> NDArray[np.intp]:
        last = self._bins[self._group_of_lane[bouts.lane]] - 1
        return np.minimum((bouts.start + EPSILON) // self._bin, last).astype(int)

    def _cells(self, bouts: Bouts, bins: NDArray[np.intp]) -> NDArray[np.intp]:
        places = self._group_of_lane[bouts.lane], bins, bouts.is_guess.astype(int), bouts.label
        return np.asarray(np.ravel_multi_index(places, self._shape))

    def _sum(self, cells: NDArray[np.intp], values: Floats | None = None) -> Floats:
        return np.bincount(cells, values, math.prod(self._shape)).reshape(self._shape).astype(float)

    def _time(self, bouts: Bouts) -> Floats:
        """Shares each bout's time out among the bins that it lies in."""
        first = self._bin_of(bouts)
        counts = np.maximum(np.ceil(bouts.end / self._bin - EPSILON).astype(int) - first, 1)
        owners = np.repeat(np.arange(len(first)), counts)
        bins = first[owners] + np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]
        pieces = bouts[owners]
        lengths = np.minimum(pieces.end, (bins + 1) * self._bin) - np.maximum(pieces.start, bins * self._bin)
        return self._sum(self._cells(pieces, bins), lengths.clip(0))


def _rounded(values: Floats, digits: int = 3) -> list[float | None]:
    return np.where(np.isfinite(values), values.round(digits), None).tolist()  # type: ignore[call-overload]
