import numpy as np
import pytest

MIXAMO = "mixamorig:{side}{joint}", ("Left", "Right"), "UpLeg Leg Foot ToeBase Shoulder Arm ForeArm Hand"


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
