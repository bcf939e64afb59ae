import json

import pytest

import actline


def test_a_null_label_is_not_read_as_the_action_none(tmp_path):
    own, activitynet = tmp_path / "own.json", tmp_path / "activitynet.json"
    actline.write_annotations([actline.Timeline([actline.Segment(0, 1, "walk")], "a")], own)
    own.write_text(own.read_text().replace('"walk"', "null"))
    activitynet.write_text(json.dumps({"database": {"a": {"annotations": [{"segment": [0, 1], "label": None}]}}}))
    for path in (own, activitynet):
        with pytest.raises(actline.ActlineError, match="label is null"):
            actline.read_annotations(path)
