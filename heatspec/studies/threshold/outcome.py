"""What a search for a threshold returns, be it for the factor on the sources or for another value."""

from collections.abc import Callable
from dataclasses import dataclass

from heatspec.analysis.history import History
from heatspec.model.problem import Problem
from heatspec.model.solution import Solution
from heatspec.studies.threshold.criterion import Place

Solve = Callable[[Problem], Solution]

LOWER = 0.99  # a longer run must lower the threshold by 1 % to replace the one by time.end
# The error of a peak in K or of a dose's logarithm that comes from reading it off a history, in tolerances. Against
# closed forms it was under a tenth, and both solutions share it.
OF_READING = 0.3


class NoThreshold(Exception):
    """Its message says why."""


@dataclass(frozen=True, eq=False)
class Threshold:
    figures: dict[str, float]  # `scale`, or `value` and its error
    error: float  # relative
    solution: Solution  # at the threshold
    scale: float  # on the exposures that the sources of its problem report
    place: Place  # where the criterion is met
    course: History  # there
    changes: dict[str, object]  # that put the spec at the threshold
