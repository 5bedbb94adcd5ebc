"""Even partitions: triangles whose memberships add up to 1 everywhere (the thesis's figure 1.1)."""

from collections.abc import Sequence

import numpy as np

from rulemesh.fuzzy.terms import LEVELS, Trapezoid, peak_at
from rulemesh.fuzzy.vocabulary import NumberVariable


def even_peaks(variable: NumberVariable, count: int) -> tuple[float, ...]:
    """Evenly spaced over the variable's span, in numbers round enough to leave a site."""
    return tuple(sorted(variable.rounded(peak) for peak in np.linspace(*variable.span, count).tolist()))


def even_partition(variable: NumberVariable, count: int, names: Sequence[str] = ()) -> tuple[Trapezoid, ...]:
    """`count` terms from low to high. The outer two stay true beyond the span."""
    peaks = even_peaks(variable, count)
    names = names or LEVELS.get(count) or [f"level {place} of {count}" for place in range(1, count + 1)]
    return tuple(peak_at(peaks, place, name) for place, name in enumerate(names))
