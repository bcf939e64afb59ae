"""The whole job on videos that are drawn on the spot."""

import logging
from pathlib import Path

from actline.api.train import REPORT, Fold, train_fold
from actline.core.files import PathLike, refuse_foreign, write_text
from actline.data.dataset import open_dataset
from actline.data.splits import Split
from actline.metrics import Comparison
from actline.report import write_timeline_png
from actline.report.page import is_report
from actline.report.segmentation import write_comparison
from actline.segmentation.settings import TrainingOptions
from actline.synth.demo import draw_demo

log = logging.getLogger(__name__)

_VIDEOS, _TESTED, _EPOCHS = 8, 2, 100
_MARK = ".actline-demo"


def demo(out: PathLike = "actline-demo") -> Comparison:
    """Draws videos of a figure, trains on some, and segments the rest.

    Args:
        out: The folder for the videos, the model and the report.
    """
    folder = Path(out)
    for name in ("videos", "model"):
        refuse_foreign(folder / name, lambda _: (folder / _MARK).exists())
    refuse_foreign(folder / REPORT, is_report)
    write_text(folder / _MARK, "")
    if not (folder / "videos" / "labels.csv").exists():
        log.info("Drawing %d videos.", _VIDEOS)
        draw_demo(folder / "videos", _VIDEOS, 0)
    dataset = open_dataset(folder / "videos")
    names = list(dataset.recordings)
    fold = Fold(dataset, Split(names[:-_TESTED], names[-_TESTED:]), "actline demo", folder / "model")
    segmenter = train_fold(
        fold, TrainingOptions.of({"encoder": "motion", "epochs": _EPOCHS, "overwrite": True}), reported=False
    )
    assert segmenter.tested is not None
    write_comparison(folder / REPORT, segmenter.tested, fold.title)
    for truth, predicted in zip(segmenter.tested.truth, segmenter.tested.predicted, strict=True):
        refuse_foreign(picture := folder / f"{truth.video}.png")
        write_timeline_png(picture, predicted, truth, labels=segmenter.labels)
    return segmenter.tested
