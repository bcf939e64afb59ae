import json

import numpy as np
import pytest

from actline.core.errors import ActlineError
from actline.core.poses import COCO
from actline.formats.poses import read_poses
from actline.formats.poses.finding import find_poses
from actline.formats.poses.people import alphapose_bytes
from actline.pose.skeleton import largest_body, main_body


def person(frame, size, joints=17):
    return {"image_id": f"{frame}.jpg", "keypoints": [v for i in range(joints) for v in (i * size, i + size, 0.9)]}


def test_alphapose_stays_with_the_largest_person_and_leaves_gaps_empty(tmp_path):
    people = [person(10, 1), person(2, 1), person(2, 5, 26), person(2, 2), person(7, 5)]
    (tmp_path / "a.json").write_text(json.dumps(people))
    poses = main_body(read_poses(tmp_path / "a.json"))
    assert np.flatnonzero(poses[:, 0, 2]).tolist() == [2, 7]
    assert np.flatnonzero(largest_body(read_poses(tmp_path / "a.json"))[:, 0, 2]).tolist() == [2, 7, 10]
    assert poses[2, 3] == pytest.approx([15, 8, 0.9])
    (tmp_path / "b.json").write_bytes(alphapose_bytes(poses))
    assert np.array_equal(main_body(read_poses(tmp_path / "b.json")), poses)


def test_openpose_is_put_in_coco_order(shared):
    poses = main_body(read_poses(shared / "poses/openpose"))
    assert poses.shape == (20, 17, 3)
    assert poses[14, COCO.index("right_shoulder")] == pytest.approx([404.105, 180.774, 0.664631])
    assert poses[14, COCO.index("left_ankle")] == pytest.approx([511.903, 500.081, 0.779423])
    assert not poses[14, COCO.index("right_ear")].any()


def test_deeplabcut_points_that_are_no_person_follow_the_empty_skeleton(shared):
    poses = main_body(read_poses(shared / "poses/deeplabcut.csv"))
    assert poses.shape[1] == 17 + 25 and not poses[:, :17].any()
    assert poses[0, 17 + 2] == pytest.approx([560.9228, 820.0534, 1], abs=1e-3)  # "bl", after "bcl" and "bcr"
    assert poses[0, :, 2].astype(bool).sum() < 25


@pytest.mark.parametrize("delimiter", [",", ";"])
def test_deeplabcut_people_are_matched_by_name(tmp_path, delimiter):
    parts = ["LeftShoulder", "elbow_r", "wrist2", "chin"]
    rows = [
        ["scorer", *["net"] * 24],
        ["individuals", *["small"] * 12, *["large"] * 12],
        ["bodyparts", *np.repeat(parts * 2, 3)],
        ["coords", *["x", "y", "likelihood"] * 8],
        ["1", *"112233444444", "10.5", "10", "1", "20", "30", "0.5", "", "", "", "9", "9", "1"],
    ]
    text = "\n".join(delimiter.join(row) for row in rows)
    (tmp_path / "a.csv").write_text(text.replace(".", ",") if delimiter == ";" else text)
    poses = main_body(read_poses(tmp_path / "a.csv"))
    found = {name: joint.tolist() for name, joint in zip(COCO, poses[1], strict=True) if joint[2]}
    assert found == {"left_shoulder": [10.5, 10, 1], "right_elbow": [20, 30, 0.5]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "not AlphaPose's JSON"),
        ('{"people": []}', "one frame from OpenPose"),
        (json.dumps([person("IMG-2021-WA0035", 1)]), "poses of stills"),
        (json.dumps([person(0, 1, 5)]), "5 joints"),
        (json.dumps([person(10**9, 1)]), "the limit is"),
    ],
)
def test_other_files_are_explained(tmp_path, text, message):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(ActlineError, match=message):
        read_poses(tmp_path / "a.json")


def test_pose_files_are_found_by_path_or_by_a_unique_stem(tmp_path):
    videos = ["a/1.mp4", "b/1.mp4", "a/2.x.mp4", "a/3.mp4", "a/4.mp4", "a/5.mp4"]
    for name in [*videos, "poses/a/1.json", "poses/1.json", "poses/2.x.json", "poses/3DLC_net.csv", "poses/4/0.json"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    found = [find_poses(tmp_path / name) for name in videos if name != "b/1.mp4"]
    assert found == [*(tmp_path / "poses" / name for name in ("a/1.json", "2.x.json", "3DLC_net.csv", "4")), None]
    with pytest.raises(ActlineError, match="several videos"):
        find_poses(tmp_path / "b/1.mp4")


def test_no_reader_drops_a_point_or_a_subject(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps([person(0, 1, 26), person(0, 2, 26), person(1, 3, 26)]))
    people = read_poses(tmp_path / "a.json")
    assert (people.confidence > 0).sum(-1).tolist() == [[26, 26], [0, 26]]
    assert people.places[0, 1, 25].tolist() == [50, 27]
    rows = ["individuals,b,b,b,a,a,a,single,single,single", "bodyparts" + ",elbow" * 6 + ",door" * 3]
    (tmp_path / "a.csv").write_text("\n".join([*rows, "coords" + ",x,y,likelihood" * 3, "0,1,2,1,3,4,1,5,6,1"]))
    rats = read_poses(tmp_path / "a.csv")
    assert (rats.subjects, rats.points, rats.landmarks) == (("a", "b", "single"), ("door", "elbow"), ("door",))
    assert rats.places[0][rats.confidence[0] > 0].tolist() == [[3, 4], [1, 2], [5, 6]]
