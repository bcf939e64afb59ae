import runpy
from pathlib import Path

import numpy as np
import pytest

RECIPES = Path(__file__).parents[1] / "recipes"
LABELLING = runpy.run_path(str(RECIPES / "labelling.py"))


def frames(*runs):
    return np.repeat(np.array(runs[::2], object), runs[1::2])


@pytest.mark.parametrize(("last", "kept"), [("falling", "lying"), ("sitting", "sitting"), ("walking", "background")])
def test_only_somebody_who_was_up_has_left(last, kept):
    labels = LABELLING["kept_while_hidden"](frames("background", 2, last, 3, "background", 4))
    assert labels.tolist() == frames("background", 2, last, 3, kept, 4).tolist()


def test_a_change_gives_its_ends_to_postures_but_not_to_another_change():
    labels = LABELLING["without_easing"](frames("standing", 5, "falling", 20, "getting up", 60, "standing", 5), 10)
    assert labels.tolist() == frames("standing", 8, "falling", 17, "getting up", 56, "standing", 9).tolist()
