"""Options that another option has switched off. A methods paragraph leaves them out."""

from collections.abc import Callable
from typing import NamedTuple

from medbench.spec.building import METHODS
from medbench.spec.experiment import Step


class _Switch(NamedTuple):
    option: str
    is_on: Callable[[object], bool]
    serves: tuple[str, ...]


_SWITCHES = (
    _Switch("splines", bool, ("knots",)),
    _Switch("penalty", lambda x: x != "none", ("C",)),
    _Switch("kernel", lambda x: x == "poly", ("degree", "coef0")),
    _Switch("kernel", lambda x: x != "linear", ("gamma",)),
    _Switch("validation", bool, ("patience",)),
    _Switch("optimizer", lambda x: x != "lm", ("rate", "momentum")),
    _Switch("prune", lambda x: x == "cf", ("min_confidence", "validation")),
    _Switch("prune", lambda x: x == "ga", ("population", "generations")),
    _Switch("prune", bool, ("confidence",)),
    _Switch("search", lambda x: x == "input_weights", ("hidden", "activation", "init")),
    _Switch("loss", lambda x: x == "nloss", ("n",)),
    _Switch("k", lambda x: x is None, ("variance",)),
    _Switch("risk", lambda x: x is not True, ("cut",)),
)


def idle_options(step: Step) -> set[str]:
    """A plug-in's options are the user's own, so all of them are told."""
    values = {key: [value] for key, value in step.options.items()} | step.tune
    return {
        option
        for switch in (_SWITCHES if step.name in METHODS else ())
        if switch.option in values and not any(map(switch.is_on, values[switch.option]))
        for option in switch.serves
    }
