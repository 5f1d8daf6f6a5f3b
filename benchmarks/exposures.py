"""What patterns, scans and bursts cost beside their single spot or train, and a scan beside FiPy."""

from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from peers import fipy_box
from peers.grading import graded_depths
from reference import probes_alone
from timing import best_seconds, readable

import heatspec
from heatspec.model.threads import one_thread

SPECS = Path(__file__).parents[1] / "specs"
ERROR = 1e-2
TISSUE = {"density": "1000 kg/m^3", "specific_heat": "4000 J/(kg K)"}
ZIGZAG = [["0 s", "0 mm", "0 mm"], ["0.25 s", "3 mm", "0 mm"], ["0.5 s", "0 mm", "0.5 mm"]]
LINE_SCAN = {
    "layers": [
        {"name": "epidermis", "thickness": "0.1 mm", "conductivity": "0.235 W/m/K", "absorption": "40 1/cm", **TISSUE},
        {"name": "dermis", "thickness": "3 mm", "conductivity": "0.445 W/m/K", "absorption": "25 1/cm", **TISSUE},
    ],
    "boundaries": {"surface": "insulated", "deep": {"type": "fixed", "temperature": "37 degC"}},
    "initial": "37 degC",
    "sources": {
        "type": "beer_lambert",
        "power": "0.15 W",
        "beam": {"profile": "gaussian", "radius": "0.4 mm", "level": "1/e^2", "path": ZIGZAG},
        "schedule": {"duration": "0.5 s"},
    },
    "time": {"end": "1 s"},
    "probes": {
        "first": {"depth": "0 mm", "y": "1 mm"},
        "second": {"depth": "0.1 mm", "y": "2.2 mm", "z": "0.1 mm"},
        "third": {"depth": "0.3 mm", "z": "0.25 mm"},
    },
}


def _pairs() -> dict[str, tuple[heatspec.Spec, heatspec.Spec]]:
    """Each beside its single spot or its plain train. All of them injure."""
    grid = heatspec.load(SPECS / "photocoagulation_pattern.yaml", {"sources.0.beam.grid.count": [5, 5]})
    scan = heatspec.load(SPECS / "lidar_line_scan.yaml", {"threshold": None, "sources.0.power": "60 mW"})
    spot = {"sources.0.beam.path": None, "sources.0.beam.path_period": None, "sources.0.power": "20 mW"}
    pairs = {"A 5 x 5 grid": (grid, grid.changed({"sources.0.beam.grid": None}))}
    pairs["A scan of 100 passes"] = scan, scan.changed(spot)
    for count, bursts in ((5, 30), (40, 40), (5, 20_000), (20_000, 5), (300, 300)):
        period = 1 / (count * bursts)
        train = {"duration": f"{period / 4} s", "period": f"{period} s", "count": count * bursts}
        changes = {
            "threshold": None,
            "time.end": "3 s",
            "sources.0.irradiance": "14 W/cm^2",
            "sources.0.schedule": train,
        }
        plain = heatspec.load(SPECS / "flash_burn.yaml", changes)
        repeated = train | {"count": count, "bursts": {"period": f"{1.2 / bursts} s", "count": bursts}}
        pairs[f"{bursts:,} bursts of {count:,} pulses"] = plain.changed({"sources.0.schedule": repeated}), plain
    return pairs


def cost_table() -> list[str]:
    rows = ["| Exposure | Whole run | One spot, or one train as long | Ratio |", "| --- " * 4 + "|"]
    for name, specs in _pairs().items():
        own, plain = best_seconds(*(partial(heatspec.run, each) for each in specs))
        rows.append(f"| {name} | {readable(own)} | {readable(plain)} | {own / plain:.1f} |")
    return rows


@one_thread()
def scan_table() -> list[str]:
    """Of the settings tried that meet the error, FiPy gets the fewest cells and heatspec the loosest tolerance."""
    exact = heatspec.run(LINE_SCAN)
    problem, change = exact.problem, exact.probes.values - 37

    def error(probes: np.ndarray) -> float:
        return float(np.linalg.norm(probes - 37 - change) / np.linalg.norm(change))

    specs = (heatspec.load(LINE_SCAN, {"fd.tolerance": each * ERROR}) for each in (10, 3, 1))
    spec = next(each for each in specs if error(probes_alone(each)) <= ERROR)
    probes = partial(probes_alone, spec)
    for per_width, density in sorted(product((2, 3, 4, 5, 6, 8), (3, 5, 8)), key=lambda each: each[0] ** 2 * each[1]):
        peer = partial(fipy_box.solve, problem, graded_depths(problem, density, 0.5, problem.edges), per_width, 1)
        if (reached := error(peer())) <= ERROR:
            break
    alone, whole, theirs = best_seconds(probes, lambda: heatspec.run(spec).probes, peer)
    return [
        "| | Time | Error at the probes | FiPy takes longer by |",
        "| --- " * 4 + "|",
        f"| FiPy, with {per_width} cells to the beam's radius | {readable(theirs)} | {reached:.1e} | |",
        f"| heatspec, for the same probes | {readable(alone)} | {error(probes()):.1e} | {theirs / alone:.0f} |",
        f"| heatspec's whole run, with the hottest place | {readable(whole)} | | {theirs / whole:.0f} |",
    ]
