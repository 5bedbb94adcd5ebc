"""A few words for each kind of message, and the stage of a task to which a question belongs."""

from rulemesh.acl.trace import Trace
from rulemesh.contents.agreement import Count, Describe
from rulemesh.contents.answers import Sums
from rulemesh.contents.base import Question
from rulemesh.contents.consensus import Improve
from rulemesh.contents.evaluation import ScoringQuestion
from rulemesh.contents.rounds import Conclude, Round
from rulemesh.contents.service import Access, Grant, Look, News, Reason

LONGEST_LABEL = 160

_LABELS = {
    "register": "Joins the federation",
    "registered": "Registered",
    "deregister": "Leaves the federation",
    "submit": "Submits a task",
    "task-state": "State of the task",
    "follow": "Follows the task",
    "cancel": "Stop",
    "fetch": "Asks for a model",
    "named-model": "The model",
    "directory": "List of agents",
    "model-list": "List of models",
    "task-list": "List of tasks",
    "call": "Call for bids",
    "bid": "Bid: columns and rounded size",
    "award": "Bid accepted",
    "seat": "Limits and public key",
    "describe": "Which columns and classes?",
    "description": "Description of the table",
    "count": "How many rows between these edges?",
    "improve": "How could the rules fit better?",
    "mine": "Which rules does the site find?",
    "offer": "The site's own rules",
    "reweigh": "How well do the offered rules fit?",
    "score": "How well does the model do?",
    "score-own": "How well does it do at this site?",
    "sums": "Blurred sums",
    "own-figures": "Blurred counts",
    "conclude": "The task is over",
}


def label_of(trace: Trace) -> str:
    """Messages of one stage that have the same label are folded into one row."""
    content = trace.content
    match content:
        case Reason(text=text) if trace.sender.role == "data":
            return f"No access: {text[:LONGEST_LABEL]}"
        case Reason(text=text):
            return text[:1].upper() + text[1:LONGEST_LABEL]
        case Access(step=step):
            return f"Asks for access, to {step}"
        case Grant(step=step):
            return f"Access granted, to {step}"
        case Look(at=at):
            return f"Asks for the {at}"
        case Round(question=Improve(survey=survey)) if not survey.wants_figures:
            return "Which rules would the site add?"
        case Sums() if not trace.figures:
            return "Proposed rules"
        case News():
            return "Result" if content.state.over else "Progress"
    kind: str = getattr(content.question if isinstance(content, Round) else content, "kind", "")
    return _LABELS.get(kind) or kind.replace("-", " ").capitalize()


def stage_of(question: Question) -> str:
    if isinstance(question, Describe | Count):
        return "vocabulary"
    if isinstance(question, ScoringQuestion):
        return "scoring"
    return "closing" if isinstance(question, Conclude) else "learning"
