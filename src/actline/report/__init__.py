"""Pictures and self-contained HTML reports."""

from actline.report.picture import write_timeline_png
from actline.report.segmentation import write_report

__all__ = ["write_report", "write_timeline_png"]
