"""From timelines to a study's table."""

from pathlib import Path
from typing import Unpack

from pydantic import Field

from actline.core.files import PathLike
from actline.core.keywords import SummariseKeywords
from actline.core.settings import Settings, takes
from actline.data.timelines import TimelineOptions, Timelines, read_timelines, with_groups
from actline.formats.tables.writing import write_table
from actline.metrics.summary import Summary, summarise_timelines
from actline.report.page import ReportOptions
from actline.report.study import write_summary_report


class SummariseOptions(Settings):
    """The summary."""

    by: tuple[str, ...] = ()
    """Pool the videos by a column, such as subject or a group. May be repeated. By default, by video and subject."""
    bin: float | None = Field(None, gt=0)
    """Also part the time into bins of this many seconds."""
    groups: Path | None = None
    """A table with a video column, such as the labels.csv, whose other columns say what group each video is in."""
    transitions: Path | None = None
    """Also write how often each action follows each other to this table."""
    timelines: TimelineOptions
    reporting: ReportOptions


@takes(SummariseOptions)
def summarise(timelines: Timelines, out: PathLike | None = None, **settings: Unpack[SummariseKeywords]) -> Summary:
    """Gives each action's count, total time, share, mean bout and latency, and the transitions between actions.

    Args:
        timelines: Annotation files of people or models, folders of them, or a data folder. In Python, also timelines.
        out: The table to write: .csv, .tsv or .xlsx.
    """
    options = SummariseOptions.of(settings)
    options.reporting.check()
    read = read_timelines(timelines, options.timelines)
    read = with_groups(read, options.groups, options.timelines.reading.encoding) if options.groups else read
    summary = summarise_timelines(read, options.by, options.bin)
    for path, table in ((out, summary.table), (options.transitions, summary.transitions)):
        if path is not None:
            write_table(Path(path), table, overwrite=options.reporting.replacing.overwrite)
    if options.reporting.report:
        write_summary_report(options.reporting.report, read, options.by, options.bin)
    return summary
