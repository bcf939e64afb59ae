"""Training and scoring segmenters."""

import itertools
import logging
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import fmean, stdev
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

from pydantic import Field

from actline.core.cache import holding
from actline.core.errors import ActlineError, noting, raise_any
from actline.core.files import PathLike, as_paths, refuse_foreign
from actline.core.keywords import CrossvalKeywords, TrainKeywords
from actline.core.names import is_video
from actline.core.notebook import html_table
from actline.core.settings import Settings, takes
from actline.core.workers import Sharing, Workers, run_jobs
from actline.data.dataset import Dataset, open_dataset
from actline.data.splits import Split
from actline.encoders.registry import reads_poses
from actline.formats.poses.finding import find_poses
from actline.metrics import Comparison
from actline.report.page import ReportOptions, is_report
from actline.report.segmentation import write_comparison
from actline.segmentation.settings import TrainingOptions
from actline.training.card import read_card
from actline.training.options import is_cpu

if TYPE_CHECKING:
    from actline.segmentation.segmenter import Segmenter

log = logging.getLogger(__name__)

REPORT = "report.html"
_WORTH_PROCESSES_EPOCHS = 10


class TrainOptions(Settings):
    training: TrainingOptions
    reporting: ReportOptions


class CrossvalOptions(Settings):
    """Repeating."""

    seeds: int = Field(1, ge=1)
    """Run every fold with this many seeds, from --seed on, and give the spread over them."""
    training: TrainingOptions
    reporting: ReportOptions
    pool: Workers


@dataclass(frozen=True)
class CrossValidation:
    """The test videos of each fold, by the fold's name.

    Attributes:
        pooled: All the folds' videos scored together; with several seeds, those of the first.
        seeds: The names of each seed's folds.
    """

    folds: dict[str, Comparison] = field(repr=False)
    pooled: Comparison
    seeds: dict[int, list[str]] = field(repr=False)

    @property
    def mean(self) -> dict[str, float]:
        """Each headline score, averaged over the folds and the seeds."""
        return _over(self._headlines(self.folds), fmean)

    @property
    def spread(self) -> dict[str, dict[str, float]]:
        """Each score's standard deviation over the `folds` and, if there are several, over the `seeds`."""
        by_seed = [self._headlines(names) for names in self.seeds.values()]
        means = {
            "folds": [_over(same_fold, fmean) for same_fold in zip(*by_seed, strict=False)],
            "seeds": [_over(own, fmean) for own in by_seed],
        }
        return {kind: _over(headlines, stdev) for kind, headlines in means.items() if len(headlines) > 1}

    def rows(self) -> dict[str, dict[str, float]]:
        """Returns the headline scores of each fold, and then their mean and spread."""
        folds = dict(zip(self.folds, self._headlines(self.folds), strict=True))
        return folds | {"Mean": self.mean} | {f"SD over {kind}": own for kind, own in self.spread.items()}

    def to_pandas(self) -> Any:
        """Returns a table with a row for each video and action."""
        return self.pooled.to_pandas()

    def _repr_html_(self) -> str:
        rows = ([name, *own.values()] for name, own in self.rows().items())
        return html_table(["", *self.mean], rows) + self.pooled._repr_html_()

    def _headlines(self, names: Iterable[str]) -> list[dict[str, float]]:
        return [self.folds[name].scores.headline() for name in names]


def _over(headlines: Sequence[Mapping[str, float]], join: Callable[[list[float]], float]) -> dict[str, float]:
    return {name: join([headline[name] for headline in headlines]) for name in headlines[0]}


class Fold(NamedTuple):
    dataset: Dataset
    split: Split
    title: str
    folder: Path
    seed: int | None = None


@takes(TrainOptions)
def train(data: PathLike, out: PathLike, **settings: Unpack[TrainKeywords]) -> "Segmenter":
    """Trains a segmenter on labelled videos, poses or features, and saves it.

    With `split`, it trains on that split, keeps its `scores` on the test videos, and writes `report.html` beside it.

    Args:
        data: A folder of videos, pose files or feature files with labels.csv, or a folder in MS-TCN's layout.
        out: The model folder to make.
    """
    from actline.training.run import check_start

    options = TrainOptions.of(settings)
    number = options.training.data.split
    report = options.reporting.report
    if report and number is None:
        raise ActlineError("A report is on test videos. Choose them with --split.")
    options.reporting.check()
    check_start(out, options.training.run)
    dataset = _open(data, options.training)
    title = f"{dataset.root.resolve().name}, split {number}"
    segmenter = train_fold(Fold(dataset, dataset.split(number), title, Path(out)), options.training, trades=True)
    if tested := segmenter.tested:
        if report:
            write_comparison(report, tested, title)
        scores = ", ".join(
            f"{name} {value:.{2 if name == 'kappa' else 1}f}" for name, value in tested.scores.headline().items()
        )
        log.info("On %d test videos: %s. Report: %s", len(tested.truth), scores, report or Path(out, REPORT))
    return segmenter


@takes(CrossvalOptions)
def crossval(
    data: PathLike | Sequence[PathLike], *, out: PathLike | None = None, **settings: Unpack[CrossvalKeywords]
) -> CrossValidation:
    """Trains and scores on every split: one for each group, else those in splits/, else by person, else five.

    Args:
        data: Data folders.
        out: Keep each fold's model and report in this folder, with a report on them all.
    """
    options = CrossvalOptions.of(settings)
    training = options.training
    if training.run.resume and out is None:
        raise ActlineError("--resume goes on from the folds kept in --out. Pass --out too.")
    options.reporting.check()
    reports = [options.reporting.report] if options.reporting.report else []
    if out is not None and not options.pool.shard and training.data.split is None:
        refuse_foreign(Path(out, REPORT), is_report)
        reports.append(Path(out, REPORT))
    problems = [] if as_paths(data) else ["Give at least one data folder."]
    datasets = []
    for root in as_paths(data):
        with noting(problems):
            datasets.append(_open(root, training))
    raise_any(problems)
    if options.pool.ray and not training.run.overwrite:  # a fold whose worker died goes on from its checkpoint
        training = training.changed(resume=True)
    are_videos = any(dataset.width is None for dataset in datasets)
    with tempfile.TemporaryDirectory() as scratch, holding() if are_videos else nullcontext():
        folds = _folds(datasets, training.data.split, Path(out or scratch).resolve())
        folds = _for_seeds(folds, range(training.recipe.seed, training.recipe.seed + options.seeds))
        if not options.pool.share(folds):
            raise ActlineError(f"Shard {options.pool.shard} has no fold, since there are only {len(folds)}.")
        if not options.pool.ray:
            _extract_first(options.pool.share(folds).values(), options)
        is_long = (training.recipe.epochs or _WORTH_PROCESSES_EPOCHS) >= _WORTH_PROCESSES_EPOCHS
        sharing: Sharing | None = "processes" if is_long and is_cpu(training.where.device) else None
        alone = len(folds) == 1 or not is_long
        work = partial(_test_fold, options=training, reported=out is not None, trades=bool(reports), alone=alone)
        tested = dict(run_jobs(work, folds, "Cross-validating", options.pool, sharing))
    seeds = defaultdict(list)
    for name in tested:
        seeds[folds[name].seed or 0].append(name)
    result = CrossValidation(tested, Comparison.joined([tested[name] for name in seeds[min(seeds)]]), dict(seeds))
    for report in reports:
        write_comparison(report, result.pooled, "All folds", folds=result.rows())
    return result


def train_fold(fold: Fold, options: TrainingOptions, *, reported: bool = True, trades: bool = False) -> "Segmenter":
    """Trains into the fold's folder, and leaves a report there if it has test videos, and else none."""
    from actline.segmentation.training import train_split

    report = fold.folder / REPORT
    if fold.split.test:
        refuse_foreign(report, is_report)
    segmenter = train_split(fold.dataset, fold.split, fold.folder, options, trades=trades)
    if segmenter.tested and reported:
        write_comparison(report, segmenter.tested, fold.title)
    elif not fold.split.test and options.run.overwrite and report.exists() and is_report(report):
        report.unlink(missing_ok=True)
    return segmenter


def _open(data: PathLike, options: TrainingOptions) -> Dataset:
    encoder = options.features.encoder
    with_poses = bool(read_card(options.from_, "segmenter").get("skeleton")) if options.from_ else reads_poses(encoder)
    dataset = open_dataset(data, options.data, with_poses=with_poses)
    first = next(iter(dataset.recordings.values())).path
    if encoder is None and not options.from_ and is_video(first) and (poses := find_poses(first)):
        log.info(
            "Learning from the videos. To learn from their pose files, such as %s, pass --encoder pose.", poses.name
        )
    return dataset


def _folds(datasets: Sequence[Dataset], only: int | None, out: Path) -> dict[str, Fold]:
    folds = {}
    folds_before = 0
    for dataset in datasets:
        for number in dataset.splits if only is None else [only]:
            split = dataset.split(number)
            if not split.train or not split.test:
                raise ActlineError(f"Split {number} of {dataset.root} needs a video to train on and another to test.")
            title = f"{dataset.root}: {split.title or f'split {number}'}"
            place = number if len(datasets) == 1 else folds_before + list(dataset.splits).index(number) + 1
            folds[title] = Fold(dataset, split, title, out / f"fold{place}")
        folds_before += len(dataset.splits)
    return folds


def _for_seeds(folds: dict[str, Fold], seeds: range) -> dict[str, Fold]:
    """Repeats the folds for each seed. Those of the first keep their folders."""
    repeated = {}
    for seed, (title, fold) in itertools.product(seeds, folds.items()):
        name = f"{title}, seed {seed}" if len(seeds) > 1 else title
        folder = fold.folder if seed == seeds[0] else fold.folder.with_name(f"{fold.folder.name}-seed{seed}")
        repeated[name] = fold._replace(title=name, folder=folder, seed=seed)
    return repeated


def _extract_first(folds: Iterable[Fold], options: CrossvalOptions) -> None:
    """Fills the cache on every core, where folds side by side would all wait for the same video."""
    from actline.segmentation.training import extract_all

    for dataset, own in itertools.groupby(folds, lambda fold: fold.dataset):
        if dataset.width is None:
            names = sorted({name for fold in own for name in (*fold.split.train, *fold.split.test)})
            extract_all(dataset, names, options.training, options.pool.changed(shard=None))


def _test_fold(fold: Fold, options: TrainingOptions, reported: bool, trades: bool, alone: bool) -> Comparison:
    from actline.training.device import threads

    if fold.seed not in (None, options.recipe.seed):
        options = options.changed(seed=fold.seed)
        trades = False
    # With one thread each, folds give the same weights side by side as one after another.
    with nullcontext() if alone or not is_cpu(options.where.device) else threads(1):
        tested = train_fold(fold, options, reported=reported, trades=trades).tested
    if not tested:
        raise ActlineError("Folds spread over --ray or --shard; torchrun is for `actline train`.")
    return tested
