"""Cohort and blur: how a tally becomes figures that may leave."""

import hashlib
import hmac

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from rulemesh.contents.answers import fixed_point
from rulemesh.contents.task import Limits
from rulemesh.fuzzy.columns import Floats, Ints
from rulemesh.learners.drafts import Counts, Tally

_LEAST_VARIANCE = 0.25
"""That of one tossed coin, so that a figure with tiny contributions is blurred too."""


def noise_level(squares: Floats, limits: Limits) -> Floats:
    """The standard deviation of each figure's blur: a share of its own sampling error."""
    level: Floats = limits.blur * np.sqrt(np.maximum(squares, 0) + _LEAST_VARIANCE)
    return level


class Blur:
    def __init__(self, secret: bytes, limits: Limits) -> None:
        self._secret, self._limits = secret, limits

    def figures(self, tally: Tally, tags: Floats) -> Floats:
        """A figure that rests on too few rows is exactly 0, just like one that rests on none."""
        sums = tally.sums().astype(np.float64)
        if not self._limits.blur and self._limits.cohort == 1:
            return sums
        squares, marks, cohorts = tally.makeup(tags)
        if self._limits.blur:
            # Sums of nothing but zeros would all get the same noise, and be recognised by it.
            marks = np.where(sums == 0, cohorts, marks)
            sums += noise_level(squares, self._limits) * self._normal(tally.kind, sums, marks)
        sums[cohorts < self._limits.cohort] = 0
        return sums

    def share(self, kind: str, part: int, whole: int) -> float:
        """`part / whole`, where neither the part nor the rest may be a handful of rows."""
        inside, outside = self.figures(Counts(kind, np.array([part, whole - part]), np.arange(2)), np.empty(0))
        inside, outside = max(inside, 0), max(outside, 0)
        return float(inside / (inside + outside)) if inside else 0.0

    def tags(self, places: Ints) -> Floats:
        """A secret number for each row of the table, the same in every task."""
        generator = np.random.default_rng(list(self._key("tags")))
        return generator.random(int(places.max(initial=0)) + 1, np.float32)[places]

    def _normal(self, kind: str, sums: Floats, marks: Floats) -> Floats:
        """Standard normal draws that the secret, the kind and each figure's contributions fix.

        AES serves as a keyed function of each 16-byte block, which is what ECB mode is.
        """
        blocks = np.column_stack([fixed_point(sums), fixed_point(marks)]).tobytes()
        drawn = Cipher(algorithms.AES(self._key(kind)), modes.ECB()).encryptor().update(blocks)
        radius, angle = ((np.frombuffer(drawn, "<u8").reshape(-1, 2).T >> np.uint64(12)) + 0.5) / 2**52
        draws: Floats = np.sqrt(-2 * np.log(radius)) * np.cos(2 * np.pi * angle)
        return draws

    def _key(self, purpose: str) -> bytes:
        return hmac.digest(self._secret, purpose.encode(), "sha256")


def seeded_secret(seed: int, site: str) -> bytes:
    """For a federation on one machine, whose user holds all the tables anyway and wants repeatable results."""
    return hashlib.sha256(f"{seed}:{site}".encode()).digest()
