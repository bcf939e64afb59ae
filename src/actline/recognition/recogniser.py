"""A trained action classifier with all that it needs to name the action in a video."""

import itertools
import logging
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
import torch

from actline.core.cache import holding
from actline.core.errors import ActlineError, check_version
from actline.core.files import PathLike
from actline.core.grid import Floats
from actline.core.names import listing
from actline.core.progress import with_progress
from actline.data.recording import Recording, paths_of
from actline.formats.clip_predictions import NOBODY, SHORT, UNREADABLE, Prediction
from actline.formats.poses.finding import find_poses
from actline.pose import body
from actline.pose.following import FIRST_TRACKER, NEWEST_TRACKER
from actline.recognition.evaluation import Evaluation, notice
from actline.recognition.modalities.footage import Footage, prepare, prepare_all
from actline.recognition.modalities.window import Window, render
from actline.recognition.s3d import S3D
from actline.recognition.samples import chunks, to_tensor
from actline.recognition.settings import ClipSettings
from actline.training.card import CARD, read_card, video_mark
from actline.training.device import Runtime, choose_device
from actline.training.folder import load_weights

log = logging.getLogger(__name__)

KIND = "recogniser"

_AS_IS, _MIRRORED = (np.array([[sign, 0, 0], [0, 1, 0]], np.float32) for sign in (1, -1))
_BATCH = 8


class Recogniser:
    """Names the action in a clip.

    Example:
        recogniser = Recogniser.load("model")
        recogniser.predict("wave.mp4").label
    """

    def __init__(self, labels: Sequence[str], settings: ClipSettings, runtime: Runtime) -> None:
        self.labels = list(labels)
        self.settings = settings
        self.runtime = runtime
        self.tracker = NEWEST_TRACKER
        self.videos: frozenset[str] = frozenset()  # the `video_mark` of each clip that it learned from
        self.network = S3D(
            channels=sum(settings.channels),
            classes=len(labels),
            width=settings.width,
            blocks=settings.blocks,
            momentum=settings.norm_momentum,
        ).to(runtime.device)

    @classmethod
    def load(cls, folder: PathLike, device: str = "auto") -> "Recogniser":
        """Opens a model folder. It predicts in float32, so that every machine gives the same answer."""
        card = read_card(folder, KIND)
        runtime = Runtime(choose_device(device))
        try:
            recogniser = cls(card["labels"], ClipSettings.of(card["settings"]), runtime)
        except (KeyError, TypeError, AttributeError, ActlineError) as error:
            raise ActlineError(f"{Path(folder, CARD)} is damaged ({error}). Copy the model again.") from error
        recogniser.tracker = card.get("tracker", FIRST_TRACKER)
        check_version(f"The pose estimator of {folder}", recogniser.tracker, NEWEST_TRACKER)
        recogniser.videos = frozenset(card.get("videos", ()))
        load_weights(folder, recogniser.network)
        return recogniser

    def predict(self, video: PathLike, poses: PathLike | None = None) -> Prediction:
        """Names the action in a video, using the given pose file, else the one in a `poses` folder, else estimates."""
        video = Path(video)
        footage = prepare(video, self.settings, Path(poses) if poses else find_poses(video), self.tracker)
        return self.classify(footage, video.stem)

    @holding()
    def predict_all(self, videos: Mapping[str, Path]) -> list[Prediction]:
        """Names the action in each video. One that cannot be read gets the label "" and a note."""
        footage = prepare_all(videos, self.settings, self.tracker)
        predictions = [
            self.classify(footage[name], name) if name in footage else Prediction(name, "", note=UNREADABLE)
            for name in with_progress(videos, "Recognising", len(videos))
        ]
        no_label = "They get no label, which is scored as wrong"
        for note, fault, treatment in (
            (UNREADABLE, "cannot be read", no_label),
            (NOBODY, "have nobody in them", "They are judged by flow or RGB" if self.settings.pictures else no_label),
            (SHORT, f"are shorter than a window of {self.settings.frames} frames", "They are padded with blank frames"),
        ):
            notice([p.video for p in predictions if p.note == note], fault, treatment)
        return predictions

    def evaluate(self, clips: Sequence[Recording]) -> Evaluation:
        """Scores it on every one of the clips."""
        unknown = sorted({clip.label for clip in clips} - set(self.labels))
        if all(clip.label in unknown for clip in clips):
            raise ActlineError(
                f"The model knows {listing(self.labels, 12)}, and the clips are of {listing(unknown, 12)}. "
                "Match their names with --correspondences."
            )
        if unknown:
            hint = f"--only 'label!={','.join(unknown)}' omits them"
            log.warning("The model was not trained on %s, so those clips count as wrong. %s.", listing(unknown), hint)
        if seen := [clip.name for clip in clips if clip.path.is_file() and video_mark(clip.path) in self.videos]:
            log.warning(
                "The model has learned from %d of these clips, which flatters it: %s.", len(seen), listing(seen)
            )
        predictions = self.predict_all(paths_of(clips))
        return Evaluation.of([p._replace(truth=clip.label) for p, clip in zip(predictions, clips, strict=True)])

    def classify(self, footage: Footage, name: str = "") -> Prediction:
        """Names the action of each chunk, and of the video by the mean of the chunks' logits.

        A model that sees only poses gives the label "" to a video with nobody in it.
        """
        if not footage.with_person and not self.settings.pictures:
            return Prediction(name, "", None, ("",) * len(chunks(footage.length, self.settings)), note=NOBODY)
        totals, weights = zip(*(self._chunk(footage, c) for c in chunks(footage.length, self.settings)), strict=True)
        probabilities = torch.from_numpy(np.sum(totals, 0) / sum(weights)).softmax(0)
        best = int(probabilities.argmax())
        each = tuple(self.labels[total.argmax()] for total in totals)
        note = SHORT * (footage.length < self.settings.frames) if footage.with_person else NOBODY
        return Prediction(name, self.labels[best], float(probabilities[best]), each, note=note)

    @torch.inference_mode()
    def logits(self, windows: Iterable[Window]) -> Floats:
        """Returns `(windows, classes)`, in evaluation mode."""
        self.network.eval()
        warps = [_AS_IS, _MIRRORED] if self.settings.test_windows == "all" else [_AS_IS]
        clips = (render(window, self.settings, warp) for window in windows for warp in warps)
        rows = []
        while batch := list(itertools.islice(clips, _BATCH)):
            with self.runtime.autocast():
                rows.append(self.network(to_tensor(batch, self.runtime.device)))
        return torch.cat(rows).unflatten(0, (-1, len(warps))).mean(1).cpu().numpy()

    def _chunk(self, footage: Footage, chunk: range) -> tuple[Floats, float]:
        """Returns the weighted sum of a chunk's logits, and its weight."""
        count = self.settings.frames
        if self.settings.test_windows == "central":
            start = chunk.start + max(len(chunk) - count, 0) // 2
            return self.logits([footage.window(range(start, start + count))])[0], 1
        last = footage.length - count
        starts = np.unique((np.array(chunk[:: count // 4]) - count // 2).clip(0, last)) if last > 0 else [last // 2]
        windows = [footage.window(range(start, start + count)) for start in starts]
        # Time without the person says next to nothing.
        weights = np.array([body.present(window.joints).mean() ** 2 + 1e-3 for window in windows], np.float32)
        return weights @ self.logits(windows), float(weights.sum())
