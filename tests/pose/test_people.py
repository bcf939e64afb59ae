"""Several people in a video, made of Weizmann's clips."""

import itertools

import cv2
import numpy as np
import pytest

import actline
from actline.pose.people import follow_everybody
from actline.video import VideoReader, write_video


def frames_of(shared, clip):
    return [frame.image for frame in VideoReader(shared / "weizmann" / f"{clip}.avi")]


@pytest.fixture(scope="module")
def pair(shared, tmp_path_factory):
    """One person waves on the left, and another does jumping jacks on the right."""
    path = tmp_path_factory.mktemp("pair") / "pair.mp4"
    write_video(
        path,
        map(np.hstack, zip(frames_of(shared, "wave1/eli_wave1"), frames_of(shared, "jack/daria_jack"), strict=False)),
        25,
    )
    return path


@pytest.fixture(scope="module")
def model(shared, tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("alone"), ["video,start,end,label"]
    for who, action in itertools.product(["ido", "lena", "denis"], ["wave1", "jack"]):
        write_video(folder / f"{who}_{action}.mp4", images := frames_of(shared, f"{action}/{who}_{action}"), 25)
        rows.append(f"{who}_{action},0,{len(images) / 25},{action}")
    (folder / "labels.csv").write_text("\n".join(rows))
    return actline.train(folder, folder / "model", encoder="motion", epochs=15, levels=3, held_out=0)


def test_a_model_of_one_person_gives_each_a_timeline(model, pair, tmp_path):
    (timeline,) = actline.predict(model, pair, tmp_path, people="all", overlay=True, report=tmp_path / "r.html")
    longest = {
        name: max(timeline.where(lambda s, name=name: s.subject == name), key=lambda s: s.duration).label
        for name in timeline.subjects
    }
    assert longest == {"person 1": "wave1", "person 2": "jack"}
    assert actline.read_annotations(tmp_path / "pair.csv")[0].subjects == ["person 1", "person 2"]
    assert (tmp_path / "r.html").read_text().count("data:image/jpeg") == 2
    plain, drawn = (
        list(VideoReader(video))[20].image[:144].astype(int) for video in (pair, tmp_path / "pair.actions.mp4")
    )
    left, top, _, bottom = np.rint(follow_everybody(pair)[1].box_at(0.8) * 144).astype(int)
    assert np.abs(plain - drawn)[top:bottom, left].mean() > 3 * np.abs(plain - drawn).mean()


def test_without_the_flag_several_people_are_noticed(model, pair, shared, caplog):
    model.predict(shared / "weizmann" / "wave2" / "eli_wave2.avi")
    assert "--people all" not in caplog.text
    model.predict(pair)
    assert "--people all" in caplog.text


def test_identity_lasts_through_a_crossing_and_an_absence(shared, tmp_path):
    waving, jumping = frames_of(shared, "wave1/eli_wave1"), frames_of(shared, "jack/daria_jack")
    centres = [
        follow_everybody(shared / "weizmann" / f"{clip}.avi")[0].boxes[0, ::2].mean() * 144
        for clip in ("wave1/eli_wave1", "jack/daria_jack")
    ]
    strips = [
        [image[:, round(x) - 28 : round(x) + 28] for image in clip]
        for clip, x in zip((waving, jumping), centres, strict=True)
    ]

    def picture(number):
        image = cv2.resize(waving[0][:, :20], (320, 144))
        places = [min(20 + 2 * number, 240), max(240 - 2 * number, 20)]
        for strip, left in list(zip(strips, places, strict=True))[120 < number < 190 :]:
            image[:, left : left + 56] = strip[number % len(strip)]
        return image

    write_video(tmp_path / "v.mp4", map(picture, range(220)), 25)
    first, second = follow_everybody(tmp_path / "v.mp4")
    assert [round(one.box_at(time_s)[0] * 144 / 240) for one in (first, second) for time_s in (0.2, 8.4)] == [
        0,
        1,
        1,
        0,
    ]
    assert first.box_at(6.2) is None and len(first.stays) == 2
