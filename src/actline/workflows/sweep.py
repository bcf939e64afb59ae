"""Training and scoring a recogniser for each set of modalities, with and without generated domains."""

import itertools
import json
import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock

from actline.cache import file_digest, key_digest
from actline.errors import ActlineError
from actline.files import PathLike, refuse_foreign, write_text
from actline.formats.clips import TEST, Clip, ClipOptions, read_clips
from actline.formats.poses import find_poses
from actline.formats.table import write_table
from actline.modalities.footage import pose_source
from actline.modalities.view import MODALITIES, SHORT_NAMES, View
from actline.recognition.recogniser import Recogniser
from actline.recognition.settings import ClipSettings
from actline.settings import read_config
from actline.training.card import WEIGHTS
from actline.training.device import Runtime
from actline.training.folder import is_finished, save_model, training_run
from actline.workflows.clips import Plan, domain_classifier, refuse_copied_clips, run_plan
from actline.workflows.clips_evaluate import score_clips, scored_clips
from actline.workflows.clips_report import write_clips_report
from actline.workflows.workers import Workers, run_jobs

log = logging.getLogger(__name__)

ALL_SETS = [names for count in range(1, 5) for names in itertools.combinations(MODALITIES, count)]
TABLE = "results.csv"


class Result(NamedTuple):
    """One model's scores on one test set, in percent."""

    modalities: str
    generation: bool
    test: str
    balanced_accuracy: float
    accuracy: float
    chunk_balanced_accuracy: float
    chunk_accuracy: float


@dataclass(frozen=True)
class _Sweep:
    plan: Plan
    tests: Mapping[str, Sequence[Clip]]
    variants: Sequence[bool]
    out: Path
    overwrite: bool

    def run(self, modalities: tuple[str, ...]) -> list[Result]:
        """Trains a set's model without generation, which is also the first stage of its model with it."""
        first = self.out / _name(modalities) / "source"
        results = self._model(modalities, first)
        if True in self.variants:
            results += self._model(modalities, first.with_name("generated"), first)
        return [result for result in results if result.generation in self.variants]

    def _model(self, modalities: tuple[str, ...], folder: Path, first: Path | None = None) -> list[Result]:
        changes = {"modalities": modalities, "generation": first is not None}
        plan = replace(self.plan, settings=ClipSettings.of(self.plan.settings.model_dump(), changes))
        domains = self._domains() if first else None
        model = run_plan(
            plan, folder, resume=not self.overwrite, overwrite=self.overwrite, first=first, domains=domains
        )
        return [self._score(model, folder, number, test) for number, test in enumerate(self.tests, 1)]

    def _domains(self) -> Path:
        """Returns the folder of the one domain classifier, which the first job that needs it trains."""
        settings = self.plan.settings
        runtime = Runtime.choose(settings.device, settings.precision)
        shared = settings.model_dump(mode="json", exclude={"modalities", "generation", "device"})
        folder = self.out / f"domains-{key_digest([shared, _identity(self.plan.train)])[:8]}"
        with FileLock(f"{folder}.lock"):
            if not is_finished(folder):
                with training_run(folder, shared, runtime, resume=True, overwrite=False) as checkpoints:
                    network = domain_classifier(self.plan, runtime, checkpoints)
                    save_model(folder, "domain classifier", {"settings": shared}, network.state_dict())
        return folder

    def _score(self, model: Recogniser, folder: Path, number: int, test: str) -> Result:
        record, key = (
            folder / f"scores-{number}.json",
            key_digest([file_digest(folder / WEIGHTS), _identity(self.tests[test])]),
        )
        if not record.exists() or json.loads(record.read_bytes()).get("key") != key:
            evaluation = score_clips(model, self.tests[test])
            write_clips_report(folder / f"report-{number}.html", evaluation, test, folder, self.plan.train)
            write_text(record, json.dumps({"key": key, "test": test, **evaluation.summary()}))
        scores = json.loads(record.read_bytes())
        figures = [level[name] for level in (scores, scores["per_chunk"]) for name in ("balanced_accuracy", "accuracy")]
        return Result(_name(model.settings.modalities), model.settings.generation, test, *figures)


def sweep_clips(
    data: PathLike,
    out: PathLike,
    *,
    sets: Sequence[str] = (),
    test: Sequence[PathLike] | PathLike = (),
    test_only: Sequence[str] | str = (),
    config: PathLike | None = None,
    overwrite: bool = False,
    **settings: Any,
) -> list[Result]:
    """Trains and scores the models of a table, and writes it to `out`. Run again, it keeps what is finished.

    Args:
        data: The clips to train on.
        out: The folder for the models, their reports and results.csv.
        sets: Sets of modalities such as "H+L"; by default all 15.
        test: Data sets to score on. By default the test split of `data`, or else its validation clips.
        test_only: Conditions on the test clips, as `only` is on the training clips.
        config: A TOML file of settings, which the keywords override.
        overwrite: Train every model again.
        settings: Any of `SweepOptions`. `generation` keeps one half of the table.
    """
    given = read_config(config) | settings
    workers = Workers.of({key: given.pop(key) for key in Workers.model_fields if key in given})
    plan = Plan.of(data, given)
    if Runtime.choose(plan.settings.device).processes > 1:
        raise ActlineError("A sweep is spread with --ray or --shard, not with torchrun. Start it as one process.")
    named = [sets] if isinstance(sets, str) else list(sets)
    chosen = [View.of({"modalities": names}).modalities for names in named]
    chosen += [plan.settings.modalities] * ("modalities" in given)
    variants = [plan.settings.generation] if "generation" in given else [False, True]
    tests = _tests(data, [test] if isinstance(test, str | os.PathLike) else test, test_only, given, plan)
    refuse_foreign(Path(out, TABLE), lambda path: ",".join(Result._fields).encode() in path.read_bytes())
    sweep = _Sweep(plan, tests, variants, Path(out).absolute(), overwrite)
    jobs = {_name(modalities): modalities for modalities in chosen or ALL_SETS}
    results = [result for _, rows in run_jobs(sweep.run, jobs, "Sweeping", workers) for result in rows]
    if workers.shard:
        log.info("When every shard has finished, run this without --shard for the whole table.")
    else:
        rows = [[round(cell, 3) if isinstance(cell, float) else cell for cell in result] for result in results]
        write_table(Path(out, TABLE), Result._fields, rows)
    return results


def _tests(
    data: PathLike, named: Sequence[PathLike], only: Sequence[str] | str, given: Mapping[str, Any], plan: Plan
) -> dict[str, list[Clip]]:
    options = {"only": only, "correspondences": given.get("correspondences")}
    if named:
        tests = {str(path): scored_clips(path, ClipOptions.of(options)) for path in named}
    else:
        clips = read_clips(data, ClipOptions.of(options, {"labels": given.get("labels")}))
        clips = clips if only else [clip for clip in clips if clip.split == TEST]
        tests = {"test": clips} if clips else {"validation": plan.validation}
    if not all(tests.values()):
        raise ActlineError(f"{data} has no test split. Give --test DATA, --test-only COLUMN=A,B or --validation.")
    trained = {clip.path.resolve() for clip in plan.train}
    if both := [clip.name for clips in tests.values() for clip in clips if clip.path.resolve() in trained]:
        raise ActlineError(
            f"{len(both)} test clips, such as {both[0]}, would be trained on. Leave them out with --only."
        )
    refuse_copied_clips(plan.train, [clip for clips in tests.values() for clip in clips])
    return tests


def _identity(clips: Sequence[Clip]) -> list[object]:
    return [[c.label, c.path.is_file() and file_digest(c.path), pose_source(find_poses(c.path))] for c in clips]


def _name(modalities: Sequence[str]) -> str:
    return "+".join(SHORT_NAMES[name] for name in modalities)
