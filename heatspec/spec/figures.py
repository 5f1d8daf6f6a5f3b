"""The figures of a summary, as a spec names them: by their keys, joined with dots."""

import re
from typing import Any

from heatspec.spec.faults import hint, shown
from heatspec.spec.names import matching

_OF_A_PROBE = ("peak_degC", "peak_time_s", "final_degC", "cem43_min", "damage", "injury_time_s", "removed_s")
_OF_A_SENSOR = ("rmse_K", "bias_K")
_OF_A_REGION = ("peak_degC", "t90_degC", "t50_degC", "cem43_t90_min")
_SECTIONS = ("probes", "hottest", "lesion", "regions", "threshold", "sources", "ablation", "boiling_from_s")

_UNITS = {
    "_degC": "degC",
    "_K": "K",
    "_W_m2_K": "W/(m^2 K)",
    "_W_m2": "W/m^2",
    "_J_m2": "J/m^2",
    "_W_m3": "W/m^3",
    "_J_m3": "J/m^3",
    "_W": "W",
    "_J": "J",
    "_m": "m",
    "_m2": "m^2",
    "_m3": "m^3",
    "_min": "min",
    "_s": "s",
    "_seconds": "s",
}


def figure_key(spec: Any, written: str) -> str:
    """In the summary's spelling, as far as the spec tells what that will hold. Raises ValueError."""
    head, _, rest = written.partition(".")
    if spec.optimise and (path := matching(written.removeprefix("optimise."), spec.optimise.vary)):
        return f"optimise.{path}"
    if matching(head, ("uncertainty",)):
        raise ValueError(
            "`uncertainty` is worked out at the best values, so it cannot choose them. Name a plain figure."
        )
    section = _known(head, _SECTIONS, "section")
    takes_damage = spec.damage or any(layer.damage for layer in spec.layers)
    if not takes_damage and (section == "lesion" or rest.endswith((".damage", ".injury_time_s"))):
        raise ValueError("this figure needs Arrhenius constants. Add `damage` to the spec.")
    if section in ("regions", "threshold") and not getattr(spec, section):
        raise ValueError(f"the spec has no `{section}`. Add that section.")
    if section not in ("probes", "regions"):
        return f"{section}.{rest}" if rest else section
    name, _, leaf = rest.rpartition(".")
    names, leaves = (
        (spec.positions, _OF_A_PROBE + _OF_A_SENSOR) if section == "probes" else (spec.regions, _OF_A_REGION)
    )
    return f"{section}.{_known(name or leaf, names, section[:-1])}.{_known(leaf, leaves, 'figure')}"


def _known(name: str, names: Any, what: str) -> str:
    if (found := matching(name, names)) is None:
        raise ValueError(f"the summary will have no {what} {shown(name)}. {hint(name, names)}")
    return found


def split_key(key: str) -> list[str]:
    """The keys that lead to a figure. The name of a probe, a region or a layer, and a fitted path, may hold dots."""
    head, *rest = key.split(".", 3 if key.startswith("sources.") else -1)
    return [head, ".".join(rest[:-1]), rest[-1]] if head in ("probes", "regions", "fit") else [head, *rest]


def is_dose(key: str) -> bool:
    """Such a figure spans decades, and is smooth in its logarithm."""
    return key.endswith((".damage", ".cem43_min", ".cem43_t90_min"))


def is_incidental(key: str) -> bool:
    """Whether it only describes another figure, as the place and the time of a peak do."""
    endings = ".peak_time_s", "lesion.top_m", "_from_m", "_to_m", "threshold.hottest_degC", "boiling_from_s"
    return key.endswith(endings) or (key.startswith("hottest.") and key != "hottest.peak_degC")


def is_event(key: str) -> bool:
    """Whether it is the time of something that may never happen, and is then null."""
    return key.endswith((".injury_time_s", ".removed_s", "boiling_from_s"))


def unit_in(spec: Any, key: str) -> str:
    """Also of a value that a threshold, a fit or `optimise` finds. Empty for a plain number."""
    if key == "threshold.value" and spec.threshold.bounds:
        return str(spec.threshold.bounds.unit)
    if key.startswith("optimise."):
        return str(spec.optimise.vary[key.removeprefix("optimise.")].unit)
    if key.startswith("fit."):
        return str(spec.fit[key.removeprefix("fit.").rpartition(".")[0]].unit)
    return "" if ".absorbed." in key else unit_of(key) or ""


def unit_of(key: str) -> str | None:
    """A summary's key ends in its unit."""
    ending = re.search(r"(_(degC|seconds|min|kg|[KWJs]|m\d?))+$", key)  # all of it: m_s must not pass for s
    return _UNITS.get(ending[0]) if ending else None
