"""The flags of the recognition jobs. As keywords, they are the Python API's too."""

from actline.formats.clips import ClipOptions
from actline.recognition.settings import ClipSettings
from actline.workflows.workers import Workers


class ClipTrainOptions(ClipSettings, ClipOptions):
    pass


class SweepOptions(ClipTrainOptions, Workers):
    pass
