"""The command line: parse, call the Python API, print."""

import gc
import io
import logging
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

import actline
from actline.core.errors import ActlineError

# A command's module is imported only when it runs, which keeps `--help` quick.
# At Python's 700, collecting garbage takes a third of the time that a million segments are read in.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000
_COMMANDS = {
    "demo": ("demo:demo", "Draw videos, train on some and segment the rest."),
    "train": ("segmenters:train", "Train a segmenter on labelled videos, poses or features."),
    "predict": ("segmenters:predict", "Turn videos, poses or features into timelines."),
    "suggest": ("segmenters:suggest", "Guess timelines from the actions' names."),
    "evaluate": ("evaluate:evaluate", "Score predictions against the truth."),
    "crossval": ("segmenters:crossval", "Train and score on every split."),
    "summarise": ("study:summarise", "Count each action, by video, group and time bin."),
    "cut": ("study:cut", "Write each segment of an action as a clip."),
    "agreement": ("study:agreement", "Compare raters, and a model beside them."),
    "extract": ("segmenters:extract", "Turn videos or poses into feature files."),
    "inspect": ("inspect:inspect", "Describe a video, data set, annotation file or model."),
    "convert": ("convert:convert", "Convert annotations between formats."),
    "review": ("review:review", "Correct timelines in a browser, and retrain."),
    "import": ("segmenters:import_", "Make a model from a DTGRM or MS-TCN checkpoint."),
    "export": ("segmenters:export", "Write a segmenter as one ONNX file."),
    "synth": ("demo:synth", "Render labelled video from motion capture."),
    "clips": ("clips:app", "Recognise the action in short clips (MMGen)."),
}

app = App(
    name="actline",
    help="Video of people in, a timeline of actions out.",
    help_format="plaintext",
    version=actline.__version__,
    default_parameter=Parameter(negative_iterable=(), negative_none=()),
    result_action="return_value",
)
for _name, (_target, _summary) in _COMMANDS.items():
    app.command(f"actline.cli.{_target}", name=_name, help=_summary)


def main(arguments: Sequence[str] | None = None) -> None:
    """Runs a command. A user's mistake ends in a message and a non-zero status, never a traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a label that the terminal cannot show is no reason to fail
        sys.stdout.reconfigure(errors="backslashreplace")
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    log = logging.getLogger("actline")
    log.setLevel(logging.INFO)
    log.addHandler(handler := _Notices())
    try:
        app(arguments, exit_on_error=False)
    except CycloptsError:
        sys.exit(2)
    except (ActlineError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)
    finally:
        log.removeHandler(handler)


class _Notices(logging.Handler):
    """Prints each notice once."""

    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.WARNING and record.getMessage() in self._said:
            return
        self._said.add(record.getMessage())
        # Standard error is looked up each time, because a progress bar redirects it while it shows.
        print("Note: " * (record.levelno >= logging.WARNING) + record.getMessage(), file=sys.stderr)
