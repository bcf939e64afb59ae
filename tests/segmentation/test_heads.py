import numpy as np
import pytest

import actline
from actline import Segmenter, Timeline
from actline.segmentation.fitting import fit_model
from actline.segmentation.inputs import Inputs
from actline.segmentation.pool import Example
from actline.segmentation.settings import Recipe
from actline.segmentation.targets import find_heads, frame_labels
from actline.training.device import Runtime

TRACKS = {"posture": (["sit", "stand", "walk"], 40), "hands": (["background", "eat"], 25)}


def recording(seed):
    """Two tracks that change at different times, and features that give both away."""
    rng = np.random.default_rng(seed)
    numbers = {track: (np.arange(400) // every + seed) % len(labels) for track, (labels, every) in TRACKS.items()}
    values = np.hstack([np.eye(3)[own].repeat(3, 1) for own in numbers.values()]) + 0.1 * rng.standard_normal((400, 18))
    lanes = (
        Timeline.from_frames(np.take(TRACKS[track][0], own)).changed(track=track) for track, own in numbers.items()
    )
    return values.astype(np.float32), Timeline([s for lane in lanes for s in lane], duration=400, unit="frames")


@pytest.mark.parametrize("model", ["default", "live"])
def test_one_model_learns_a_head_for_each_track(model, tmp_path):
    values, truths = zip(*map(recording, range(3)), strict=True)
    heads = find_heads(truths)
    examples = [Example(x.copy, frame_labels(y, 400, heads, 1)) for x, y in zip(values, truths, strict=True)]
    fitted = fit_model(examples, heads, Recipe(model=model, epochs=30, levels=3), Runtime.choose("cpu"))
    Segmenter(fitted, heads, Inputs(18)).save(tmp_path)
    segmenter, (new, truth) = actline.load(tmp_path), recording(7)
    predicted = segmenter.predict(new)
    assert predicted.tracks == ["hands", "posture"] and actline.evaluate(truth, predicted).scores.f1[50] == 100
    np.testing.assert_allclose(np.add.reduceat(segmenter.probabilities(new), [0, 2], 1), 1, atol=1e-5)
    if model == "live":
        stream = segmenter.stream()
        streamed = Timeline([segment for row in new for segment in stream.push(row)] + stream.finish())
        assert list(streamed.changed(confidence=None)) == list(predicted.changed(confidence=None))
