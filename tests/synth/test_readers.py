import numpy as np
import pytest

from actline.core.errors import ActlineError, Problems
from actline.formats.mocap.amc import read_amc
from actline.formats.mocap.bvh import read_bvh
from actline.synth import motion as m
from actline.synth.joints import read_joint_names
from actline.synth.library import read_spans
from actline.synth.retarget import retarget

BVH = """HIERARCHY
ROOT a { OFFSET 9 9 9
  CHANNELS 5 Xposition Yposition Zposition Zrotation Xrotation
  JOINT left arm {
    OFFSET 0 2 0
    CHANNELS 0
    End Site { OFFSET 1 0 0 }
  }
}
MOTION
Frames: 2
Frame Time: 0.04
0 0 0 0 0
1 2 3 90 90
"""
ASF = """# Müller
:units
  angle deg
:root
  order TX TY TZ RX RY RZ
  axis XYZ
  orientation 0 0 0
:bonedata
  begin
    name upper
    direction 0 1 0
    length 2
    axis 0 0 90 XYZ
    dof rx
  end
  begin
    name lower
    direction 1 0 0
    length 1
    axis 0 0 0 XYZ
  end
  begin
    name tip
    direction 1 0 0
    length 1
    axis 0 0 0 XYZ
  end
:hierarchy
  begin
    root upper
    upper lower
    lower tip
  end
"""
AMC = ":DEGREES\n1\nroot 0 0 0 0 0 0\nupper 90\n2\nroot 1 2 3 90 0 90\nupper 0\n"
OTHER_NAMES = [
    ("{joint}_{side}", "lr", "thigh calf foot ball clavicle upperarm lowerarm hand"),
    ("Bip01 {side} {joint}", "LR", "Thigh Calf Foot Toe0 Clavicle UpperArm Forearm Hand"),
    ("{joint}.{side}", "LR", "thigh shin foot toe shoulder upper_arm forearm hand"),
    ("{side}{joint}", "lr", "Thigh Shin Foot Toe Collar Shldr ForeArm Hand"),
    ("{side}_{joint}", ("left", "right"), "hip knee ankle foot collar shoulder elbow wrist"),
]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_bvh_turns_in_channel_order_and_positions_replace_offsets(tmp_path, encoding):
    (tmp_path / "a.bvh").write_text(BVH, encoding=encoding, newline="\r\n")
    take = read_bvh(tmp_path / "a.bvh")
    assert (take.names[:2], take.fps) == (["a", "left arm"], 25)
    expected = [[[0, 0, 0], [0, 2, 0], [1, 2, 0]], [[1, 2, 3], [1, 2, 5], [1, 3, 5]]]
    np.testing.assert_allclose(take.positions, expected, atol=1e-9)


@pytest.mark.parametrize("text", [BVH[:-4], BVH.replace("90 90", "90 nan"), BVH.replace("}", "", 1), "", "MOTION"])
def test_a_broken_bvh_is_named(tmp_path, text):
    (tmp_path / "a.bvh").write_text(text)
    with pytest.raises(ActlineError, match=r"a\.bvh"):
        read_bvh(tmp_path / "a.bvh")


def test_amc_turns_about_each_bones_own_axes(tmp_path):
    (tmp_path / "a.asf").write_text(ASF, encoding="latin-1")
    (tmp_path / "a.amc").write_text(AMC)
    take = read_amc(tmp_path / "a.amc", tmp_path / "a.asf")
    expected = [[[0, 2, 0], [0, 2, -1]], [[1, 2, 5], [1, 3, 5]]]
    np.testing.assert_allclose(take.positions[:, 2:], expected, atol=1e-9)

    (tmp_path / "a.amc").write_text(AMC.replace("upper", "other"))
    with pytest.raises(ActlineError, match="upper, other"):
        read_amc(tmp_path / "a.amc", tmp_path / "a.asf")


@pytest.mark.parametrize("kind", [{}, {"scale": 1}, {"z_up": True}, *({"naming": names} for names in OTHER_NAMES)])
def test_names_units_and_the_up_axis_make_no_difference(write_bvh, kind):
    motion = retarget(read_bvh(write_bvh(**kind)), {})
    assert len(motion) == 3 * m.RATE
    np.testing.assert_allclose(motion[:, m.UPPER_ARMS].mean(0), [m.LEFT, -m.UP], atol=1e-3)
    np.testing.assert_allclose(motion[:, m.STEP].mean(0), [0, 0, 1.2], atol=1e-3)
    assert motion[:, m.THIGHS, 2].max() == pytest.approx(np.sin(np.radians(25)), abs=0.01)
    assert motion[:, m.LIFT, 1].max() < 0.01


def test_unknown_joints_are_named_and_can_be_mapped(write_bvh, tmp_path):
    take = read_bvh(write_bvh(naming=("{side}{joint}", "LR", "Thigh Knie Foot Toe Collar Shldr Elbow Hand")))
    with pytest.raises(ActlineError, match=r"for left_knee, right_knee\. .*LKnie.*--joints"):
        retarget(take, {})
    (tmp_path / "joints.toml").write_text('left_knee = "LKnie"\nright_knee = ["other", "rknie"]')
    mapped = retarget(take, read_joint_names(tmp_path / "joints.toml"))
    np.testing.assert_allclose(mapped, retarget(read_bvh(write_bvh()), {}))


def test_a_table_gives_spans_at_the_rate_that_it_names(write_bvh, tmp_path):
    write_bvh()
    table = tmp_path / "motions.csv"
    table.write_text("File;Action;Start (s);End (s);fps\nwalk.bvh;walk;0,5;2;\nwalk.bvh;run;;;60\n")
    walk, run = read_spans(table, {})
    assert (len(walk.motion), len(run.motion)) == (75, 75)
    assert run.motion[:, m.STEP, 2].mean() == pytest.approx(2.4, abs=0.01)

    table.write_text("file,label,start_frame,end_frame\nwalk.bvh,walk,10,20\n")
    with pytest.raises(ActlineError, match="'start_frame' is not read"):
        read_spans(table, {})


def test_every_bad_row_is_reported_at_once(write_bvh, tmp_path):
    write_bvh()
    rows = ["walk.bvh,,0,1", "gone.bvh,a,0,1", "walk.bvh,a,1,9", "walk.bvh,a,2,1", "walk.amc,a,0,1", "walk.fbx,a,0,1"]
    (tmp_path / "motions.csv").write_text("\n".join(["file,label,start_s,end_s", *rows]))
    with pytest.raises(Problems) as caught:
        read_spans(tmp_path / "motions.csv", {})
    assert sorted(problem.split("motions.csv:")[1][0] for problem in caught.value.problems) == list("234567")


@pytest.mark.parametrize(
    ("file", "skeleton"),
    [
        ("cmu/09/09_01.amc", "cmu/09/09.asf"),
        ("hdm05/HDM_bd_jogLeftCircle4StepsRstart_001_120.amc", "hdm05/HDM_bd.asf"),
        ("bandai/dataset-2_run_normal_001.bvh", None),
        ("sfu/0005_Jogging001.bvh", None),
    ],
)
def test_real_runners_are_upright_and_run_forwards(shared, file, skeleton):
    path = shared / "mocap" / file
    mean = retarget(read_amc(path, shared / "mocap" / skeleton) if skeleton else read_bvh(path), {}).mean(0)
    assert 1.2 < mean[m.STEP, 2] < 4.5
    assert min(mean[m.TRUNK, 1], mean[m.GAZE, 2], mean[m.HIPS, 0]) > 0.9
    assert mean[m.SHINS, 2].max() < -0.3 < 0.3 < mean[m.FOREARMS, 2].min()


def test_a_bvh_that_miscounts_its_frames_is_read_with_a_notice(tmp_path, caplog):
    (tmp_path / "a.bvh").write_text(BVH.replace("Frames: 2", "Frames: 3"))
    assert len(read_bvh(tmp_path / "a.bvh").positions) == 2
    assert "announces 3 frames" in caplog.text
