"""SLEAP's projects and predictions, and its analysis files in HDF5 and CSV, through sleap-io."""

from pathlib import Path

import numpy as np

from actline.core.errors import ActlineError, require
from actline.core.poses import Poses
from actline.formats.poses.detections import Detection, poses_of


def is_sleap_table(path: Path) -> bool:
    with path.open("rb") as file:
        header = file.readline(100_000)
    return b"frame_idx" in header and b".x" in header


def read_sleap(path: Path) -> Poses:
    """Where a person has corrected a prediction, the correction is taken."""
    sleap = require("sleap_io", "sleap")
    suffix = path.suffix.lower()
    if suffix == ".slp":
        labels = sleap.load_slp(str(path.absolute()), open_videos=False)
    else:
        labels = (sleap.load_csv if suffix == ".csv" else sleap.load_analysis_h5)(str(path.absolute()))
    if len({id(frame.video) for frame in labels.labeled_frames}) > 1 or len(labels.skeletons) > 1:
        raise ActlineError(f"{path} has several videos or skeletons. In SLEAP, export an analysis file for each video.")
    detections = []
    for frame in labels.labeled_frames:
        for instance in [*frame.user_instances, *frame.unused_predictions]:
            # Its scores are no probabilities, and it leaves out the points that it doubts.
            values = np.column_stack([instance.numpy(), np.ones(len(instance))])
            detections.append(Detection(int(frame.frame_idx), values, instance.track.name if instance.track else None))
    return poses_of(detections, labels.skeleton.node_names, path)
