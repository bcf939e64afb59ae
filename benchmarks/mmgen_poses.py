"""Compares the built-in pose estimator with Weizmann's pose files, and runs it on home videos, at 12 frames a second.

python benchmarks/mmgen_poses.py WEIZMANN_FOLDER HOME_FOLDER
"""

import sys
import time
from pathlib import Path

import numpy as np

from actline.core.files import find_files
from actline.core.names import VIDEO_SUFFIXES
from actline.formats.poses.finding import find_poses
from actline.pose import body
from actline.pose.following import NEWEST_TRACKER, QUICK_TRACKER, video_joints

RATE = 12


def measure(folder, tracker):
    started, found, errors = time.process_time(), [], []
    for video in find_files(folder, VIDEO_SUFFIXES):
        ours = video_joints(video, RATE, tracker=tracker)
        found += body.present(ours).tolist()
        if file := find_poses(video):
            theirs = video_joints(video, RATE, file)
            both = body.present(ours) & body.present(theirs)
            distances = np.linalg.norm(ours[both, :, :2] - theirs[both, :, :2], axis=-1)
            errors += (distances / body.height(theirs[both])[:, None])[theirs[both, :, 2] > 0.5].tolist()
    each_ms = 1000 * (time.process_time() - started) / len(found)
    print(f"{folder.name}, tracker {tracker}: a person in {np.mean(found):.1%} of frames, {each_ms:.1f} ms of CPU each")
    if errors:
        close = np.mean(np.array(errors) < 0.05)
        print(f"  visible joints: median distance {np.median(errors):.1%} of the height, {close:.1%} within 5%")


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        for tracker in (NEWEST_TRACKER, QUICK_TRACKER):
            measure(Path(argument), tracker)
