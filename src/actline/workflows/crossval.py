"""Cross-validation: train and score on every split."""

import os
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from actline.datasets.dataset import Dataset, open_dataset
from actline.datasets.options import DataOptions
from actline.datasets.splits import Split, choose_split, refuse_copies
from actline.errors import ActlineError, Problems, problems_of
from actline.files import PathLike
from actline.segmentation.settings import Recipe
from actline.settings import read_config
from actline.workflows.evaluate import Comparison
from actline.workflows.options import CrossvalOptions
from actline.workflows.train import REPORT, train_split
from actline.workflows.workers import Workers, run_jobs


class _Fold(NamedTuple):
    dataset: Dataset
    split: Split
    title: str
    folder: str


@dataclass(frozen=True)
class CrossValidation:
    """The test videos of each fold, by the fold's name."""

    folds: dict[str, Comparison]

    @property
    def mean(self) -> dict[str, float]:
        """Each headline score, averaged over the folds."""
        headlines = [fold.scores.headline() for fold in self.folds.values()]
        return {name: fmean(headline[name] for headline in headlines) for name in headlines[0]}


def crossval(
    data: PathLike | Sequence[PathLike],
    *,
    out: PathLike | None = None,
    labels: PathLike | None = None,
    split: int | None = None,
    resume: bool = False,
    overwrite: bool = False,
    config: PathLike | None = None,
    **settings: Any,
) -> CrossValidation:
    """Trains and scores on every split of every data folder.

    The splits are one for each value of `group`; else those in the folder's `splits`; else one for each person that
    the labels name; else five folds of the videos.

    Args:
        data: One data folder or several.
        out: Keeps each fold's model and report in a subfolder of this. By default, nothing is kept.
        labels: An annotation file or folder to use instead of the data's own.
        split: Only this split.
        resume: Keep the folds in `out` that are finished, and go on with the others.
        overwrite: Replace the folds in `out`.
        config: A TOML file of settings. Keywords overrule it.
        **settings: Any flag of `actline crossval`.
    """
    options = CrossvalOptions.of(read_config(config), settings)
    Recipe.resolve(options.given_to(Recipe))
    if resume and out is None:
        raise ActlineError("--resume goes on from the folds kept in --out. Pass --out too.")
    workers, problems, datasets = Workers.of(options.given_to(Workers)), list[str](), []
    for root in [data] if isinstance(data, str | os.PathLike) else data:
        try:
            datasets.append(open_dataset(root, labels, DataOptions.of(options.given_to(DataOptions))))
        except ActlineError as error:
            problems += problems_of(error)
    if problems or not datasets:
        raise Problems(problems or ["Give at least one data folder."])

    jobs: dict[str, _Fold] = {}
    folds_before = 0
    for dataset in datasets:
        for number in dataset.splits if split is None else [split]:
            chosen = choose_split(dataset.splits, number, dataset.root)
            if not chosen.train or not chosen.test:
                raise ActlineError(f"Split {number} of {dataset.root} needs a video to train on and another to test.")
            refuse_copies(chosen, {name: recording.path for name, recording in dataset.recordings.items()})
            name = f"{dataset.root}: {chosen.title or f'split {number}'}"
            place = number if len(datasets) == 1 else folds_before + list(dataset.splits).index(number) + 1
            jobs[name] = _Fold(dataset, chosen, name, f"fold{place}")
        folds_before += len(dataset.splits)
    if not workers.share(jobs):
        raise ActlineError(f"Shard {workers.shard} has no fold, since there are only {len(jobs)}.")
    with tempfile.TemporaryDirectory() as scratch:
        # On Ray, a fold whose worker died goes on from its checkpoint.
        resume, folder = resume or (bool(workers.ray) and not overwrite), Path(out or scratch).resolve()
        work = partial(_run_fold, out=folder, options=options, report=bool(out), resume=resume, overwrite=overwrite)
        return CrossValidation(dict(run_jobs(work, jobs, "Cross-validating", workers)))


def _run_fold(
    fold: _Fold, *, out: Path, options: CrossvalOptions, report: bool, resume: bool, overwrite: bool
) -> Comparison:
    _, comparison = train_split(
        fold.dataset, fold.split, out / fold.folder, options, resume=resume, overwrite=overwrite
    )
    if comparison is None:
        raise ActlineError("Folds spread over --ray or --shard; torchrun is for `actline train`.")
    if report:
        comparison.write_report(out / fold.folder / REPORT, fold.title)
    return comparison
