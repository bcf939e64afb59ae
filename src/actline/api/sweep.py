"""Training and scoring a recogniser for each set of modalities, with and without generated domains."""

import itertools
import json
import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Unpack

from filelock import FileLock

from actline.api.clips import write_clips_report
from actline.core.cache import file_digest, key_digest
from actline.core.errors import ActlineError
from actline.core.files import PathLike, refuse_foreign, write_bytes, write_text
from actline.core.keywords import SweepKeywords
from actline.core.settings import Replacing, Settings, takes
from actline.core.workers import Workers, run_jobs
from actline.data.clips import ClipOptions, open_clips
from actline.data.recording import Recording, paths_of
from actline.data.splits import refuse_copies
from actline.formats.poses.finding import find_poses
from actline.formats.tables.writing import table_bytes
from actline.pose.following import NEWEST_TRACKER, pose_source
from actline.recognition.evaluation import scored_clips
from actline.recognition.modalities.framing import MODALITIES, SHORT_NAMES, Framing
from actline.recognition.plan import Plan
from actline.recognition.settings import ClipSettings
from actline.training.card import WEIGHTS
from actline.training.options import RunOptions

if TYPE_CHECKING:
    from actline.recognition.recogniser import Recogniser

log = logging.getLogger(__name__)

ALL_SETS = [names for count in range(1, 5) for names in itertools.combinations(MODALITIES, count)]
TABLE = "results.csv"


class SweepOptions(Settings):
    """The table."""

    sets: tuple[str, ...] = ()
    """Sets of modalities, such as H L H+L+OF all. By default, all 15."""
    test: tuple[Path, ...] = ()
    """Data sets to score on. By default the test split of DATA, or else its validation clips."""
    test_only: tuple[str, ...] = ()
    """COLUMN=A,B or COLUMN!=A,B chooses the test clips, as --only chooses the training clips."""
    config: Path | None = None
    """A TOML file of settings, which flags overrule."""
    clips: ClipOptions
    replacing: Replacing
    recipe: ClipSettings
    pool: Workers


class SweepResult(NamedTuple):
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
    tests: Mapping[str, Sequence[Recording]]
    variants: Sequence[bool]
    out: Path
    overwrite: bool

    def run(self, modalities: tuple[str, ...]) -> list[SweepResult]:
        """Trains a set's model without generation, which is also the first stage of its model with it."""
        first = self.out / _name(modalities) / "source"
        results = self._model(modalities, first)
        if True in self.variants:
            results += self._model(modalities, first.with_name("generated"), first)
        return [result for result in results if result.generation in self.variants]

    def _model(self, modalities: tuple[str, ...], folder: Path, first: Path | None = None) -> list[SweepResult]:
        from actline.recognition.training import save_domain_classifier, train_recogniser

        plan = replace(self.plan, settings=self.plan.settings.changed(modalities=modalities, generation=bool(first)))
        domains = None
        if first:  # all the sets share one domain classifier, which the first job that needs it trains
            shared = plan.settings.model_dump(mode="json", exclude={"modalities", "generation", "device"})
            domains = self.out / f"domains-{key_digest([shared, _identity(plan.train)])[:8]}"
            with FileLock(f"{domains}.lock"):
                save_domain_classifier(plan, domains, shared)
        run = RunOptions(resume=not self.overwrite, overwrite=self.overwrite)
        model = train_recogniser(plan, folder, run, first, domains)
        return [self._score(model, folder, number, test) for number, test in enumerate(self.tests, 1)]

    def _score(self, model: "Recogniser", folder: Path, number: int, test: str) -> SweepResult:
        record = folder / f"scores-{number}.json"
        key = key_digest([file_digest(folder / WEIGHTS), _identity(self.tests[test])])
        if not record.exists() or json.loads(record.read_bytes()).get("key") != key:
            evaluation = model.evaluate(self.tests[test])
            write_clips_report(folder / f"report-{number}.html", evaluation, test, folder, self.plan.train)
            write_text(record, json.dumps({"key": key, "test": test, **evaluation.summary()}))
        scores = json.loads(record.read_bytes())
        figures = [level[name] for level in (scores, scores["per_chunk"]) for name in ("balanced_accuracy", "accuracy")]
        return SweepResult(_name(model.settings.modalities), model.settings.generation, test, *figures)


@takes(SweepOptions)
def sweep_clips(
    data: PathLike, out: PathLike = "actline-sweep", **settings: Unpack[SweepKeywords]
) -> list[SweepResult]:
    """Trains and scores each set of modalities with and without generation. Run again, it keeps what is finished.

    Args:
        data: The clips to train on.
        out: The folder for the models, their reports and results.csv.
    """
    options = SweepOptions.of(settings)
    plan = Plan.of(data, options.clips, options.recipe)
    if int(os.environ.get("WORLD_SIZE", 1)) > 1:
        raise ActlineError("A sweep is spread with --ray or --shard, not with torchrun. Start it as one process.")
    given = plan.settings.given()
    chosen = [Framing.of({"modalities": names}).modalities for names in options.sets]
    chosen += [plan.settings.modalities] * ("modalities" in given)
    variants = [plan.settings.generation] if "generation" in given else [False, True]
    refuse_foreign(Path(out, TABLE), lambda path: ",".join(SweepResult._fields).encode() in path.read_bytes())
    sweep = _Sweep(plan, _tests(data, options, plan), variants, Path(out).absolute(), options.replacing.overwrite)
    jobs = {_name(modalities): modalities for modalities in chosen or ALL_SETS}
    results = [result for _, rows in run_jobs(sweep.run, jobs, "Sweeping", options.pool) for result in rows]
    if options.pool.shard:
        log.info("When every shard has finished, run this without --shard for the whole table.")
    else:
        rows = [[round(cell, 3) if isinstance(cell, float) else cell for cell in result] for result in results]
        write_bytes(Path(out, TABLE), table_bytes(SweepResult._fields, rows, ".csv"))
    return results


def _tests(data: PathLike, options: SweepOptions, plan: Plan) -> dict[str, list[Recording]]:
    choosing = options.clips.changed(only=options.test_only)
    if options.test:
        tests = {str(path): scored_clips(open_clips(path, choosing.changed(labels=None))) for path in options.test}
    else:
        dataset = open_clips(data, choosing)
        clips = dataset.part(dataset.recordings if options.test_only else dataset.splits[1].test)
        tests = {"test": clips} if clips else {"validation": plan.validation}
    if not all(tests.values()):
        raise ActlineError(f"{data} has no test split. Give --test DATA, --test-only COLUMN=A,B or --validation.")
    trained = {clip.path.resolve() for clip in plan.train}
    if both := [clip.name for clips in tests.values() for clip in clips if clip.path.resolve() in trained]:
        raise ActlineError(
            f"{len(both)} test clips, such as {both[0]}, would be trained on. Leave them out with --only."
        )
    for clips in tests.values():
        refuse_copies(paths_of(plan.train), paths_of(clips))
    return tests


def _identity(clips: Sequence[Recording]) -> list[object]:
    return [
        [c.label, c.path.is_file() and file_digest(c.path), pose_source(find_poses(c.path), NEWEST_TRACKER)]
        for c in clips
    ]


def _name(modalities: Sequence[str]) -> str:
    return "+".join(SHORT_NAMES[name] for name in modalities)
