import pytest

from actline import Segment, Timeline
from actline.segmentation.adopting import in_their_words

LABELS = ["walking", "standing", "sitting", "lying down", "falling", "lying", "background"]


def timeline(*labels):
    return Timeline(Segment(second, second + 1, label) for second, label in enumerate(labels))


PREDICTED = timeline("walking", "standing", "lying down", "lying", "falling")


@pytest.mark.parametrize(
    ("theirs", "renamed"),
    [
        (
            ["up", "up", "going down", "Lying", "falling"],
            {"walking": "up", "standing": "up", "sitting": "up", "lying down": "going down"},
        ),
        # Lying down on purpose must not become a fall because it was once taken for one.
        (["up", "up", "falling", "lying", "falling"], dict.fromkeys(LABELS[:4], "up")),
        (
            [*["background"] * 4, "fall"],
            dict.fromkeys(["walking", "standing", "sitting", "lying down", "lying"], "background")
            | {"falling": "fall"},
        ),
        (["walking", "drinking", "lying down", "lying", "falling"], {}),
        (["sitting", "sitting", "sitting", "lying", "lying"], {}),
        (["eating"] * 5, {}),
        (["eating", "eating", "unlabelled", "unlabelled", "unlabelled"], {}),
    ],
)
def test_only_a_scheme_of_their_own_renames_actions(theirs, renamed):
    assert in_their_words(LABELS, [PREDICTED], [timeline(*theirs)]) == renamed
