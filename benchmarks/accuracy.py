"""Accuracy and size of the consensus learner: `python -m benchmarks.accuracy DATA [SETS] [--seeds N ...]`."""

import argparse
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.corpus import EVEN, SKEWED, Fold, corpus_folds, heart_folds, markdown
from rulemesh.contents.options import Options
from rulemesh.contents.task import Task
from rulemesh.simulation import federated, pooled

SETTINGS = {"pooled": None, "even sites": EVEN, "skewed sites": SKEWED}


def measure(folds: Iterable[Fold], evenness: float | None, max_rules: int | None = None) -> pd.DataFrame:
    """Each set's means. Without an evenness the rows are pooled; with one, sites stand behind the default guard."""
    rows = []
    for fold in folds:
        task = Task(target=fold.target, options=Options(seed=fold.seed, max_rules=max_rules))
        model = (pooled(task, fold.table()) if evenness is None else federated(task, fold.sites(evenness))).model
        length = np.mean([len(rule.conditions) for rule in model.rules] or np.nan)
        rows.append((fold.name, fold.accuracy(model), len(model.rules), length, model.provenance.rounds))
    return pd.DataFrame(rows, columns=["set", "accuracy", "rules", "conditions", "rounds"]).groupby("set").mean()


def new_hospitals(fold: Fold) -> Iterator[Fold]:
    """The fold's training rows, with each site in turn as the rows to classify."""
    for site in np.unique(fold.owners):
        out = fold.owners == site
        yield replace(fold, train=fold.train[~out], test=fold.train[out], owners=fold.owners[~out])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("sets", nargs="*")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    given = parser.parse_args()
    folds = [fold for seed in given.seeds for fold in corpus_folds(given.data, given.sets, seed)]
    heart = [fold for seed in given.seeds for fold in heart_folds(given.data, seed)]
    corpus = {name: measure(folds, evenness) for name, evenness in SETTINGS.items()}
    results = {f"corpus, {name}": sets for name, sets in corpus.items()} | {
        "heart, pooled": measure(heart, None),
        "heart, four hospitals": measure(heart, SKEWED),
        "heart, at a hospital left out": measure((new for fold in heart for new in new_hospitals(fold)), SKEWED),
    }
    header = ["setting", "accuracy, %", "rules", "conditions a rule", "rounds"]
    print(markdown(header, [[name, *sets.mean()] for name, sets in results.items()]), end="\n\n")
    by_set = pd.concat([sets[["accuracy", "rules"]] for sets in corpus.values()], axis=1)
    print(markdown(["set", *(word for name in corpus for word in (f"{name}, %", "rules"))], by_set.itertuples()))


if __name__ == "__main__":
    main()
