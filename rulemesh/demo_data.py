"""Real data to try things on: scikit-learn's breast cancer table, dealt unevenly to four imagined sites."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer

from rulemesh.errors import InputError

TARGET = "diagnosis"
CREDIT = (
    "Breast Cancer Wisconsin (Diagnostic), by William H. Wolberg, W. Nick Street and Olvi L. Mangasarian, "
    "from the UCI Machine Learning Repository, as scikit-learn ships it."
)
HELD_OUT = "held-out"

_HANDS = {
    "north": {"benign": 140, "malignant": 30},
    "south": {"benign": 30, "malignant": 70},
    "east": {"benign": 70, "malignant": 34},
    "west": {"benign": 28, "malignant": 25},
    HELD_OUT: {"benign": 89, "malignant": 53},
}
SITES = tuple(name for name in _HANDS if name != HELD_OUT)


def demo_frames() -> dict[str, pd.DataFrame]:
    """A table for each of `SITES`, and under `HELD_OUT` a quarter of the patients, whom no site has."""
    source = load_breast_cancer()
    whole = pd.DataFrame(source.data, columns=[name.replace(" ", "_") for name in source.feature_names])
    whole[TARGET] = source.target_names[source.target]
    # NumPy promises that this older generator gives the same numbers in every release.
    left = whole.iloc[np.random.RandomState(0).permutation(len(whole))]
    frames = {}
    for name, hand in _HANDS.items():
        dealt = left.groupby(TARGET).cumcount() < left[TARGET].map(hand)
        frames[name], left = left[dealt].reset_index(drop=True), left[~dealt]
    return frames


def write_demo(folder: Path) -> dict[str, Path]:
    """Write `sites/NAME.csv`, `held-out.csv` and the data's credit. A file that holds something else is kept."""
    frames = demo_frames()
    paths = {name: folder / ("sites" if name in SITES else "") / f"{name}.csv" for name in frames}
    contents = {paths[name]: frame.to_csv(index=False, lineterminator="\n").encode() for name, frame in frames.items()}
    contents[folder / "CREDIT.txt"] = f"{CREDIT}\n".encode()
    for path, content in contents.items():
        if path.exists() and path.read_bytes() != content:
            raise InputError(f"{path} exists and is not the demo's. Choose another folder, or move the file away.")
    (folder / "sites").mkdir(parents=True, exist_ok=True)
    for path, content in contents.items():
        path.write_bytes(content)
    return paths
