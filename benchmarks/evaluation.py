"""How far guarded evaluation lies from the exact measures of the same model on the same rows.

python -m benchmarks.evaluation DATA_FOLDER
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.corpus import SKEWED, Fold, corpus_folds, deal, heart_folds, markdown, read
from rulemesh.contents.evaluation import Estimate, Scores
from rulemesh.contents.task import Task
from rulemesh.evidence.exact import exact_evidence
from rulemesh.simulation import local_gates, pooled, simulate
from rulemesh.tables.frames import table_from_frame

GROUPS = {
    "two classes": ("wdbc", "pima", "saheart", "german", "phoneme"),
    "a rare class": ("phoneme", "spambase", "magic", "twonorm"),
    "more classes": ("vehicle", "segment"),
}
RARE = 0.03
SECRETS = 8


def measures(scores: Scores) -> dict[str, Estimate | None]:
    last = scores.classes[-1]
    return {
        "accuracy": scores.accuracy,
        "sensitivity": last.sensitivity,
        "specificity": last.specificity,
        "AUC": scores.auc,
        "Brier score": scores.brier,
    }


def gaps(fold: Fold, owners: np.ndarray) -> Iterator[tuple[str, float, bool]]:
    """For each measure and each set of secrets: guarded less exact, and whether the interval holds the exact value."""
    model = pooled(Task(target=fold.target), fold.table()).model
    test = table_from_frame(fold.test)
    exact = measures(exact_evidence(model, test, "held-out").overall)
    sites = {str(site): test.take(owners == site) for site in np.unique(owners)}
    for seed in range(SECRETS):
        task = Task(purpose="evaluate", target=fold.target, model=model)
        for name, guarded in measures(simulate(task, local_gates(sites, seed)).evidence.overall).items():
            if guarded and exact[name]:
                yield name, 100 * (guarded.value - exact[name].value), guarded.low <= exact[name].value <= guarded.high


def thinned(frame: pd.DataFrame) -> pd.DataFrame:
    """The last class becomes 3% of the rows."""
    last = frame.iloc[:, -1] == frame.iloc[:, -1].max()
    return pd.concat([frame[~last], frame[last].sample(round(RARE / (1 - RARE) * (~last).sum()), random_state=0)])


def summary(group: str, found: list[tuple[str, float, bool]]) -> Iterator[list[object]]:
    for measure in dict.fromkeys(name for name, _, _ in found):
        gap, held = np.array([rest for name, *rest in found if name == measure]).T
        yield [group, measure, f"{gap.mean():+.1f}", gap.std(), f"{held.mean():.0%}"]


def main(data: Path) -> None:
    hospitals = np.concatenate([[path.stem] * len(read(path)) for path in sorted(data.glob("heart-hospitals/*.csv"))])
    rows = list(summary("heart", [gap for fold in heart_folds(data) for gap in gaps(fold, hospitals[fold.test.index])]))
    for group, names in GROUPS.items():
        found = []
        for fold in corpus_folds(data, names):
            if group == "a rare class":
                fold = replace(fold, train=thinned(fold.train), test=thinned(fold.test))
            owners = deal(fold.test[fold.target].to_numpy(), SKEWED, np.random.default_rng(fold.number))
            found += gaps(fold, owners)
        rows += summary(f"{group}, skewed sites", found)
    print(markdown(["data", "measure", "mean gap, points", "spread", "interval holds the exact value"], rows))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
