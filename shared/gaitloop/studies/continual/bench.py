"""Running trials over a cohort, each wearer left out of pretraining."""

import base64
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from gaitloop.choices import Recipe
from gaitloop.errors import InputError
from gaitloop.studies.continual.cohort import WITHHELD_PAIRS, Subject
from gaitloop.studies.continual.trials import Kind, Variant, run_trial
from gaitloop.studies.parallel import run_trials

MOST_FOLDS = 10
"""Up to this many wearers, each is left out alone; beyond it, cost would grow as their square."""


def pretrain_fold(
    subjects: Sequence[Subject], recipe: Recipe, withheld: tuple[float, ...], seed: int
) -> str:
    from gaitloop.learning.pretrain import pretrain  # a resumed study may need no torch

    cohort = {each.name: [each.adaptation, *each.repeats] for each in subjects}
    return base64.b64encode(pretrain(cohort, recipe, seed, withheld).to_bytes()).decode()


@dataclass(frozen=True)
class Bench:
    """A cohort, each wearer tried on a model that has never seen them."""

    subjects: Sequence[Subject]
    seed: int = 0
    done_dir: Path | None = None
    workers: int = -1
    ray_address: str | None = None
    folds: int = MOST_FOLDS
    every_pair: bool = True
    """False gives each wearer only one of their withheld pairs, in turn, in a large cohort."""

    def run(self, variants: Mapping[Any, Variant], kinds: Sequence[Kind]) -> pd.DataFrame:
        """A row a trial: variant, wearer, kind, withheld, running_mps, frozen_mps and rounds."""
        plain, pairs = [(index, ()) for index in range(len(self.subjects))], self._pairs()
        trials = [
            (name, variant, index, kind, withheld)
            for name, variant in variants.items()
            for kind in kinds
            for index, withheld in (plain if kind == "staircase" else pairs)
        ]
        needs = [
            (index % self.folds, variant.recipe, withheld if kind == "plasticity" else ())
            for _, variant, index, kind, withheld in trials
        ]
        models = self._pretrain(list(dict.fromkeys(needs)))
        arguments = [
            {"subject": self.subjects[index], "model": models[need], "variant": asdict(variant)}
            | {"kind": kind, "withheld": withheld, "seed": self.seed}
            for (_, variant, index, kind, withheld), need in zip(trials, needs, strict=True)
        ]
        results = self.run_each(run_trial, arguments, "Adapting")
        return pd.DataFrame(
            {"variant": name, "wearer": self.subjects[index].name, "kind": kind}
            | {"withheld": " and ".join(map(str, withheld)), **result}
            for (name, _, index, kind, withheld), result in zip(trials, results, strict=True)
        )

    def _pairs(self) -> list[tuple[int, tuple[float, ...]]]:
        offered = [(n, each.withheld_pairs()) for n, each in enumerate(self.subjects)]
        offered = [(index, pairs) for index, pairs in offered if pairs]
        if self.every_pair or len(offered) <= WITHHELD_PAIRS:
            return [(index, pair) for index, pairs in offered for pair in pairs]
        return [(index, pairs[turn % len(pairs)]) for turn, (index, pairs) in enumerate(offered)]

    def _pretrain(self, needs: list[tuple[int, Recipe, tuple[float, ...]]]) -> dict[Any, str]:
        arguments = [
            {"subjects": [s for index, s in enumerate(self.subjects) if index % self.folds != fold]}
            | {"recipe": recipe, "withheld": withheld, "seed": self.seed}
            for fold, recipe, withheld in needs
        ]
        return dict(zip(needs, self.run_each(pretrain_fold, arguments, "Pretraining"), strict=True))

    def run_each(
        self, trial: Callable[..., Any], arguments: list[Any], description: str
    ) -> list[Any]:
        return run_trials(
            trial,
            arguments,
            description,
            done_dir=self.done_dir,
            workers=self.workers,
            ray_address=self.ray_address,
        )


def rounds_of(trials: pd.DataFrame) -> pd.DataFrame:
    """A row a round, beside its trial's variant and wearer."""
    rounds = pd.DataFrame(
        {"variant": trial.variant, "wearer": trial.wearer, **report}
        for trial in trials.itertuples()
        for report in trial.rounds
    )
    if "fwt" not in rounds:
        raise InputError("the walks are too short: no trial reached a second task")
    return rounds
