"""One small, readable fuzzy rule classifier from tables that may not be pooled."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rulemesh.estimator import FuzzyRuleClassifier, load

__all__ = ["FuzzyRuleClassifier", "load"]


def __getattr__(name: str) -> Any:
    """The estimator brings scikit-learn with it, so it is imported only when it is asked for."""
    if name in __all__:
        return getattr(importlib.import_module("rulemesh.estimator"), name)
    raise AttributeError(f"module 'rulemesh' has no attribute {name!r}")
