"""What each half checks of rules that another party wrote."""

from pydantic import ValidationError

from rulemesh.fuzzy.model import Member, Model
from rulemesh.fuzzy.rules import RuleSet
from rulemesh.fuzzy.vocabulary import Vocabulary


def speaks_the_vocabulary(rule_set: RuleSet, vocabulary: Vocabulary, classes: tuple[str, ...]) -> bool:
    """Whether it could be part of a model with these variables and classes."""
    try:
        Model(target="class", classes=classes, vocabulary=vocabulary, members=(Member(rule_set=rule_set),))
    except ValidationError:
        return False
    return True
