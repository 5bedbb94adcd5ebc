"""Invented tables with a known pattern, so that no test needs outside data."""

import numpy as np
import pandas as pd

SITES = {"north": 260, "south": 200, "east": 160, "west": 120}


def clinic(rows=200, seed=0):
    """A patient is ill mostly when feverish, or when old with sharp pain."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": rng.integers(20, 90, rows),
            "temperature": rng.normal(37.4, 0.8, rows).round(1),
            "pain": rng.choice(["none", "dull", "sharp"], rows),
            "smoker": rng.choice(["yes", "no"], rows),
            "glucose": np.where(rng.random(rows) < 0.15, np.nan, rng.normal(105, 20, rows).round()),
        }
    )
    risk = 4 * (frame.temperature - 37.9) + 7 * ((frame.age > 55) & (frame.pain == "sharp"))
    return frame.assign(outcome=np.where(risk + rng.logistic(size=rows) * 0.6 > 0, "ill", "well"))


def clinics():
    return {site: clinic(rows, seed) for seed, (site, rows) in enumerate(SITES.items(), 1)}


def write_clinics(folder):
    for site, frame in clinics().items():
        frame.to_csv(folder / f"{site}.csv", index=False)
    return [folder / f"{site}.csv" for site in SITES]
