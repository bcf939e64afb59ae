"""The reports on a summary and on raters."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from actline.core.colours import colour
from actline.core.files import PathLike
from actline.core.labels import BACKGROUND, UNLABELLED
from actline.core.timeline import Timeline
from actline.metrics.agreement import Agreement
from actline.metrics.summary import summarise_timelines
from actline.report.chart import Chart
from actline.report.page import write_page
from actline.report.segmentation import drawing_of

# A browser is slow with more.
_MOST_SEGMENTS, _MOST_GROUPS, _MOST_DISAGREEMENTS = 100_000, 12, 500


def write_summary_report(path: PathLike, timelines: Sequence[Timeline], by: Sequence[str], bin: float | None) -> None:
    """Writes the ethogram, the groups side by side, the course over time and the transitions."""
    counts = itertools.accumulate(map(len, timelines))
    drawn = [timeline for timeline, count in zip(timelines, counts, strict=True) if count <= _MOST_SEGMENTS]
    charts = [Chart.of_several(_by_source(t)) for t in drawn or [timelines[0].having(timelines[0][:_MOST_SEGMENTS])]]
    by = by or ["video" if len(timelines) <= _MOST_GROUPS else "track"]
    whole = summarise_timelines(timelines, by)
    unit = "frames" if timelines[0].unit == "frames" else "s"
    figures: dict[tuple[str, str], dict[str, Any]] = defaultdict(dict)
    for row in whole.table.records():
        figures[row.get("track", ""), row["label"]][_group(row, whole.by)] = {
            name.removesuffix(f"_{unit}"): v for name, v in row.items()
        }
    courses: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for row in summarise_timelines(timelines, by, bin).table.records() if bin else []:
        if row["label"] not in (BACKGROUND, UNLABELLED):
            courses[row["label"]][_group(row, whole.by)].append(row["share"] or 0)
    transitions = Counter[tuple[str, str]]()
    for row in whole.transitions.records():
        transitions[row["from"], row["to"]] += row["count"]
    actions = sorted({label for pair in transitions for label in pair})
    groups = list(dict.fromkeys(group for own in figures.values() for group in own))
    write_page(
        path,
        "summary.html",
        title="Summary",
        **drawing_of(charts, (label for _, label in figures)),
        videos=len(timelines),
        groups={group: colour(place) for place, group in enumerate(groups)},
        figures=figures,
        bin=bin,
        courses=courses,
        followers=actions,
        transitions=[[transitions[first, second] for second in actions] for first in actions],
    )


def write_agreement_report(path: PathLike, raters: Mapping[str, Sequence[Timeline]], result: Agreement) -> None:
    videos: dict[str, dict[str, Timeline]] = defaultdict(dict)
    for rater, timelines in raters.items():
        for timeline in timelines:
            videos[timeline.video][rater] = timeline
    drawing = drawing_of([Chart.of_several(sides) for sides in videos.values()])
    write_page(path, "agreement.html", title="Agreement", **drawing, result=result, most=_MOST_DISAGREEMENTS)


def _by_source(timeline: Timeline) -> dict[str, Timeline]:
    whole = replace(timeline, duration=timeline.extent)
    sides = {"Labelled": whole.where(lambda s: not s.is_guess), "Predicted": whole.where(lambda s: s.is_guess)}
    return {name: side for name, side in sides.items() if side} or {"Labelled": whole}


def _group(row: Mapping[str, Any], by: Sequence[str]) -> str:
    name = ", ".join(row[column] or "–" for column in by) or "All videos"
    return f"{name} (predicted)" if row.get("source") else name
