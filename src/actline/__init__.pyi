from .api.agreement import agreement as agreement
from .api.clips import (
    estimate_poses as estimate_poses,
    evaluate_clips as evaluate_clips,
    predict_clips as predict_clips,
    preview_clips as preview_clips,
    train_clips as train_clips,
)
from .api.convert import convert as convert
from .api.cut import cut as cut
from .api.demo import demo as demo
from .api.evaluate import evaluate as evaluate
from .api.extract import extract as extract
from .api.inspect import inspect as inspect
from .api.models import export as export, import_checkpoint as import_checkpoint, load as load
from .api.predict import predict as predict, predict_live as predict_live
from .api.suggest import suggest as suggest
from .api.summarise import summarise as summarise
from .api.sweep import SweepResult as SweepResult, sweep_clips as sweep_clips
from .api.train import CrossValidation as CrossValidation, crossval as crossval, train as train
from .core.errors import ActlineError as ActlineError
from .core.grid import Features as Features
from .core.poses import Poses as Poses
from .core.timeline import Segment as Segment, Timeline as Timeline, to_pandas as to_pandas
from .formats import read_annotations as read_annotations, write_annotations as write_annotations
from .formats.clip_predictions import Prediction as Prediction
from .formats.poses import read_poses as read_poses
from .metrics import Accuracy as Accuracy, ActionScores as ActionScores, Comparison as Comparison, Scores as Scores
from .metrics.agreement import Agreement as Agreement
from .metrics.summary import Summary as Summary
from .recognition.evaluation import Evaluation as Evaluation
from .recognition.recogniser import Recogniser as Recogniser
from .review.server import review as review
from .segmentation.segmenter import Segmenter as Segmenter
from .segmentation.stream import Stream as Stream
from .synth.dataset import Synthesised as Synthesised, synthesise as synthesise

__version__: str
