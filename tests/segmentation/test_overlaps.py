"""Several actions at once, from the labels to every output."""

import json

import numpy as np
import pytest

import actline
from actline import Segment, Timeline
from actline.core.exclusion import exclusive_sets
from actline.formats import WRITERS

POSTURES, RATE, FRAMES = ["sit", "stand", "walk"], 10, 480


def recording(seed):
    """Postures that follow each other, and eating that comes and goes while somebody sits or stands."""
    rng = np.random.default_rng(seed)
    posture = np.concatenate([rng.permutation(3) for _ in range(4)]).repeat(40)
    eats = (
        (np.arange(FRAMES) % 40 >= 10)
        & (np.arange(FRAMES) % 40 < 30)
        & (posture < 2)
        & (rng.random(12) < 0.6).repeat(40)
    )
    values = np.hstack([np.eye(3)[posture], eats[:, None]]).repeat(4, 1) + 0.1 * rng.standard_normal((FRAMES, 16))
    eating = Timeline.from_frames(np.where(eats, "eat", "background"), RATE).where(lambda s: s.is_action)
    return values.astype(np.float32), Timeline(
        [*Timeline.from_frames(np.take(POSTURES, posture), RATE), *eating], f"v{seed}"
    )


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("overlaps")
    recordings = [recording(seed) for seed in range(4)]
    for values, truth in recordings:
        np.save(folder / f"{truth.video}.npy", values)
    actline.write_annotations([truth for _, truth in recordings], folder / "labels.csv")
    return folder


@pytest.fixture(scope="module")
def model(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    actline.train(data, folder, fps=RATE, split=1, model="live", epochs=25, levels=3, held_out=0)
    return folder


@pytest.mark.parametrize(
    ("spans", "expected"),
    [
        ([(0, 4.07, "a"), (4, 8, "b")], [["a", "b"]]),
        ([(0, 5, "a"), (4, 8, "b")], [["a"], ["b"]]),
        (
            [(0, 9, "eat"), (0, 4, "sit"), (4, 9, "stand"), (10, 11, "stand"), (11, 12, "walk")],
            [["sit", "stand", "walk"], ["eat"]],
        ),
        ([(0, 9, "a"), (1, 9, "b"), (2, 9, "c")], [["a"], ["b"], ["c"]]),
    ],
)
def test_labels_that_overlap_by_more_than_a_slip_are_kept_apart(spans, expected):
    assert [own.labels for own in exclusive_sets([Timeline(Segment(*span) for span in spans)])] == expected


def test_two_frames_of_a_slow_recording_are_a_slip():
    assert len(exclusive_sets([Timeline([Segment(0, 4.4, "a"), Segment(4, 8, "b")])], fps=5)) == 1


def test_overlaps_are_learned_without_a_flag(model, data):
    segmenter = actline.load(model)
    assert [list(head.labels) for head in segmenter.heads] == [POSTURES, ["background", "eat"]]
    predicted = segmenter.predict(data / "v0.npy")
    assert predicted.labels == ["eat", *POSTURES]  # somebody always has a posture, so there is no background
    assert actline.evaluate(recording(0)[1], predicted).scores.macro_f1 > 90


def test_a_rule_still_gives_one_action_at_a_time(data, tmp_path):
    segmenter = actline.train(data, tmp_path, fps=RATE, overlaps="combine", epochs=1, levels=1)
    assert len(segmenter.heads) == 1 and "eat+sit" in segmenter.labels


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_carries_them(name, model, data, tmp_path):
    (predicted,) = actline.predict(model, data / "v0.npy", tmp_path, format=name)
    (read,) = actline.read_annotations(tmp_path, fps=RATE)
    assert sorted((round(s.start, 2), round(s.end, 2), s.label) for s in read) == sorted(
        (s.start, s.end, s.label) for s in predicted
    )


def test_a_stream_and_onnx_carry_them(model, data, tmp_path):
    runtime = pytest.importorskip("onnxruntime")
    segmenter, values = actline.load(model), np.load(data / "v0.npy")
    stream = segmenter.stream()
    streamed = Timeline([segment for row in values for segment in stream.push(row)] + stream.finish())
    assert list(streamed.changed(confidence=None)) == list(segmenter.predict(values).changed(confidence=None))
    actline.export(segmenter, tmp_path / "m.onnx")
    session = runtime.InferenceSession(tmp_path / "m.onnx")
    assert json.loads(session.get_modelmeta().custom_metadata_map["heads"])[1]["labels"] == ["background", "eat"]
    np.testing.assert_allclose(session.run(None, {"features": values})[0], segmenter.probabilities(values), atol=1e-4)


def test_roles_that_recur_get_heads_and_strangers_are_refused(data, tmp_path):
    def labels(names):
        rows = [
            f"v{n},{start},{start + 20},talk,{who}"
            for n in range(4)
            for start, who in zip((0, 10), names(n), strict=True)
        ]
        (tmp_path / "labels.csv").write_text("\n".join(["video,start,end,label,subject", *rows]))
        return {"labels": tmp_path / "labels.csv", "fps": RATE, "epochs": 1, "levels": 1, "unlabelled": "background"}

    segmenter = actline.train(data, tmp_path / "roles", **labels(lambda _: ["mother", "child"]))
    assert segmenter.predict(data / "v0.npy").subjects == ["child", "mother"]
    with pytest.raises(actline.ActlineError, match="who is who"):
        actline.train(data, tmp_path / "names", **labels(lambda n: [f"a{n}", f"b{n}"]))
