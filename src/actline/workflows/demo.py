"""The whole job on videos that are drawn on the spot."""

import logging
from pathlib import Path

from actline.datasets.dataset import open_dataset
from actline.datasets.splits import Split
from actline.files import PathLike, refuse_existing, refuse_foreign, write_text
from actline.report import write_timeline_png
from actline.report.page import is_report
from actline.synth.demo import draw_demo
from actline.workflows.evaluate import Comparison
from actline.workflows.options import TrainOptions
from actline.workflows.train import REPORT, train_split

log = logging.getLogger(__name__)

_VIDEOS, _TESTED, _EPOCHS = 8, 2, 100
_MARK = ".actline-demo"


def demo(out: PathLike = "actline-demo") -> Comparison:
    """Draws videos into `out/videos`, trains `out/model` on some, and reports on the rest in `out/report.html`."""
    folder = Path(out)
    if not (folder / _MARK).exists():
        for name in ("videos", "model"):
            refuse_existing(folder / name, overwrite=False, remedy="Choose another --out.")
        write_text(folder / _MARK, "")
    refuse_foreign(folder / REPORT, is_report)
    if not (folder / "videos" / "labels.csv").exists():
        log.info("Drawing %d videos.", _VIDEOS)
        draw_demo(folder / "videos", _VIDEOS, 0)
    dataset = open_dataset(folder / "videos")
    names = list(dataset.recordings)
    split = Split(names[:-_TESTED], names[-_TESTED:])
    segmenter, comparison = train_split(
        dataset, split, folder / "model", TrainOptions(epochs=_EPOCHS), resume=False, overwrite=True
    )
    assert comparison is not None
    comparison.write_report(folder / REPORT, "actline demo")
    for truth, predicted in zip(comparison.truth, comparison.predicted, strict=True):
        refuse_foreign(picture := folder / f"{truth.video}.png")
        write_timeline_png(picture, predicted, truth, labels=segmenter.labels)
    return comparison
