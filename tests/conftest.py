import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

# The tests run side by side, and results are equal bit for bit only at equal thread counts.
os.environ["OMP_NUM_THREADS"] = "1"
settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"
MIXAMO = "mixamorig:{side}{joint}", ("Left", "Right"), "UpLeg Leg Foot ToeBase Shoulder Arm ForeArm Hand"


@pytest.fixture(scope="session")
def shared():
    """The folder of real data beside the checkout, which may not be redistributed."""
    if not SHARED.is_dir():
        pytest.skip("../shared/data is absent")
    return SHARED


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ACTLINE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def run(capsys):
    """Runs the command in this process, and returns its exit status, standard output and standard error."""
    from actline.cli import main

    def run(*arguments):
        capsys.readouterr()
        try:
            main([str(argument) for argument in arguments])
            status = 0
        except SystemExit as stop:
            status = stop.code or 0
        return status, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def make_data():
    """Writes a small data set in MS-TCN's layout, in which the features give each frame's label away."""

    def make_data(folder, videos=4, width=12, frames_first=False):
        rng = np.random.default_rng(0)
        labels = ["background", "cut", "pour"]
        for part in ("features", "groundTruth", "splits"):
            (folder / part).mkdir(parents=True)
        (folder / "mapping.txt").write_text("".join(f"{i} {label}\n" for i, label in enumerate(labels)))
        for number in range(videos):
            truth = np.repeat(np.tile(rng.permutation(3), 2), rng.integers(15, 30, 6))
            values = (3 * np.eye(width)[truth] + 0.3 * rng.standard_normal((len(truth), width))).astype(np.float32)
            np.save(folder / "features" / f"v{number}.npy", values if frames_first else values.T)
            (folder / "groundTruth" / f"v{number}.txt").write_text("".join(f"{labels[i]}\n" for i in truth))
        (folder / "splits" / "train.split1.bundle").write_text("".join(f"v{i}.txt\n" for i in range(1, videos)))
        (folder / "splits" / "test.split1.bundle").write_text("v0.txt\n")
        return folder

    return make_data


@pytest.fixture(scope="session")
def make_video():
    """Writes a video of a square that goes `sideways`, `upright` or stays `still`, a second for each action."""
    from actline.video import write_video

    def make_video(path, actions, fps=25):
        def frames():
            for action in actions:
                for i in range(fps):
                    swing = round(12 * np.sin(4 * np.pi * i / fps))
                    x, y = 24 + swing * (action == "sideways"), 16 + swing * (action == "upright")
                    image = np.full((48, 64, 3), 60, np.uint8)
                    image[y : y + 16, x : x + 16] = 200 + 40 * (np.indices((16, 16)).sum(0) // 4 % 2)[..., None]
                    yield image

        write_video(path, frames(), fps)
        return path

    return make_video


@pytest.fixture(scope="session")
def video_data(tmp_path_factory, make_video):
    """Three videos and a labels.csv in which stillness is a gap."""
    folder, rows = tmp_path_factory.mktemp("videos"), ["video,start,end,label,person"]
    orders = {"a": "sideways still upright", "b": "upright sideways still", "c": "still upright sideways"}
    for name, order in orders.items():
        make_video(folder / f"{name}.mp4", order.split())
        rows += [f"{name},{i},{i + 1},{x},{name.upper()}" for i, x in enumerate(order.split()) if x != "still"]
    (folder / "labels.csv").write_text("\n".join(rows))
    return folder


@pytest.fixture(scope="session")
def video_model(tmp_path_factory, video_data):
    import actline

    folder = tmp_path_factory.mktemp("models") / "video"
    actline.train(video_data, folder, encoder="motion", epochs=30, levels=3)
    return folder


@pytest.fixture(scope="session")
def make_mice():
    """Writes DeepLabCut files of two mice, each of which rests or spins for two seconds at a time, and their labels."""

    def make_mice(folder, recordings=4, turns=10, fps=30):
        folder.mkdir(exist_ok=True)
        rows = ["video,start,end,label,subject"]
        for number in range(recordings):
            rng, mice = np.random.default_rng(number), []
            for name in ("black", "white"):
                spins = rng.permutation(turns) % 2
                heading = np.exp(1j * (rng.uniform(0, 6) + np.cumsum(spins.repeat(2 * fps)) * 8 / fps))
                mice.append(complex(*rng.uniform(100, 500, 2)) + np.outer(heading, [30, 5j, -30]))
                rows += [f"day{number},{2 * i},{2 * i + 2},spin,{name}" for i in np.flatnonzero(spins)]
            places = np.hstack(mice)
            table = np.stack([places.real, places.imag, np.ones(places.shape)], -1).reshape(len(places), -1)
            header = [
                "scorer" + ",net" * 18,
                "individuals" + ",black" * 9 + ",white" * 9,
                "bodyparts" + "".join(f",{point}" * 3 for point in ["snout", "ear", "tail"] * 2),
                "coords" + ",x,y,likelihood" * 6,
            ]
            lines = [",".join(map(str, [frame, *row.round(2)])) for frame, row in enumerate(table)]
            (folder / f"day{number}DLC_resnet50_miceshuffle1_5000.csv").write_text("\n".join(header + lines))
        (folder / "labels.csv").write_text("\n".join(rows))
        return folder

    return make_mice


@pytest.fixture
def write_bvh(tmp_path):
    """Writes someone who walks 1.2 m/s for 3 s with the left arm out sideways and the right arm hanging."""

    def write(name="walk.bvh", naming=MIXAMO, scale=100, z_up=False):
        pattern, sides, parts = naming

        def placed(x, y, z):
            return " ".join(f"{v * scale:.5f}" for v in ((x, -z, y) if z_up else (x, y, z)))

        def chain(names, offsets):
            if not names:
                return f"End Site\n{{\nOFFSET {placed(0, 0, 0)}\n}}\n"
            below = chain(names[1:], offsets[1:])
            return f"JOINT {names[0]}\n{{\nOFFSET {placed(*offsets[0])}\nCHANNELS 1 Xrotation\n{below}}}\n"

        text = "HIERARCHY\nROOT Hips\n{\nOFFSET 0 0 0\nCHANNELS 3 Xposition Yposition Zposition\n"
        for side, x, arm in zip(sides, (1, -1), ((0.27, 0, 0), (0, -0.27, 0)), strict=True):
            names = [pattern.format(side=side, joint=part) for part in parts.split()]
            text += chain(names[:4], [(0.1 * x, 0, 0), (0, -0.42, 0), (0, -0.4, 0), (0, -0.06, 0.14)])
            text += chain(names[4:], [(0.03 * x, 0.5, 0), (0.15 * x, 0, 0), arm, arm])
        text += "}\nMOTION\nFrames: 90\nFrame Time: 0.0333333\n"
        for time in np.arange(90) / 30:
            swing = 25 * np.sin(2 * np.pi * time)
            hips = placed(0, 0.08 + 0.82 * np.cos(np.radians(swing)), 1.2 * time)
            text += f"{hips} {swing:.4f} {'0 ' * 7}{-swing:.4f} {'0 ' * 7}\n"
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write
