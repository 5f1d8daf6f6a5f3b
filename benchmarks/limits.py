"""Whole `heatspec run` processes on input at each stated limit, and on large ordinary input, with 8 GB at most."""

import json
import math
import os
import random
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from timing import readable

from heatspec.model.schedule import MOST_FOLLOWED
from heatspec.spec import limits

SECONDS = int(os.environ.get("LIMIT_SECONDS", "600"))
TISSUE = {"conductivity": "0.5 W/m/K", "density": "1000 kg/m^3", "specific_heat": "4000 J/kg/K", "absorption": "8 1/cm"}
SPOT = {"profile": "gaussian", "radius": "0.5 mm", "level": "1/e^2"}
PERFUSED = [{"name": "tissue", "thickness": "10 mm", "perfusion": {"expression": "1e-4*T_C", "unit": "1/s"}, **TISSUE}]


def light(irradiance: float, beam: dict | None = None, **schedule: object) -> dict:
    return {"type": "beer_lambert", "irradiance": f"{irradiance} W/cm^2", "beam": beam, "schedule": schedule or None}


def spec(sources: list[dict], **more: object) -> dict:
    return {
        "layers": [{"name": "tissue", "thickness": "10 mm", **TISSUE}],
        "boundaries": {"surface": "insulated", "deep": "insulated"},
        "initial": "37 degC",
        "sources": sources,
        "time": {"end": "4 s"},
        "probes": {"top": "0 mm", "below": "0.4 mm"},
        "damage": "henriques",
    } | more


def cases(folder: Path) -> Iterator[tuple[str, dict]]:
    draw, pulse = random.Random(0).uniform, {"duration": "2 s"}
    layers = [
        {"name": f"l{n}", "thickness": "10 um", **TISSUE, "absorption": f"{draw(4, 12)} 1/cm"}
        for n in range(limits.LAYERS)
    ]
    yield f"{limits.LAYERS:,} layers", spec([light(10, **pulse)], layers=layers)
    few = layers[: limits.LAYERS_UNDER_A_BEAM]
    yield f"{len(few):,} layers, under a beam", spec([light(10, SPOT, **pulse)], layers=few)
    timed = [{"start": f"{n / 400} s", "duration": f"{draw(1, 2)} ms"} for n in range(limits.SOURCES)]
    yield f"{limits.SOURCES:,} sources, under a beam", spec([light(20, SPOT, **each) for each in timed])
    probes = {f"p{n}": {"depth": f"{draw(0, 2):.3f} mm", "y": f"{draw(0, 2):.3f} mm"} for n in range(limits.PROBES)}
    yield f"{limits.PROBES:,} probes, under a beam", spec([light(15, SPOT, **pulse)], probes=probes)
    many = {"end": "4 s", "samples": limits.SAMPLES}
    yield f"{limits.SAMPLES:,} samples, under a beam", spec([light(15, SPOT, **pulse)], time=many)
    some = {f"p{n}": f"{n / 10} mm" for n in range(limits.READINGS // limits.SAMPLES)}
    yield (
        f"{limits.READINGS:,} readings, nonlinear",
        spec([light(10, **pulse)], time=many, probes=some, layers=PERFUSED),
    )
    train = {"duration": "10 ns", "period": "20 ns", "count": limits.PULSES}
    yield f"{limits.PULSES:,} pulses", spec([light(20, **train)])
    yield f"{limits.PULSES:,} pulses, nonlinear", spec([light(20, **train)], layers=PERFUSED)
    train = {"duration": "1 us", "period": "2 us", "count": MOST_FOLLOWED}
    other = train | {"period": "2.3456789 us"}
    yield f"Two trains of {MOST_FOLLOWED:,} pulses", spec([light(10, **train), light(10, **other)])
    ramp = {"scale": {"points": [["0 s", 0], ["2 s", 2]]}}
    yield f"{MOST_FOLLOWED:,} pulses, ramped", spec([light(20, **train) | ramp])
    count = limits.TABLE_ROWS - 1
    rows = (f"{n / 10},{0.02 + 0.01 * math.sin(n / 900) + draw(0, 1e-3):.5f}\n" for n in range(count))
    (folder / "log.csv").write_text("time (s),power (W)\n" + "".join(rows))
    logged = {"type": "beer_lambert", "power": {"measured": "power"}, "beam": SPOT}
    yield (
        f"{count + 1:,} rows of logged power, under a beam",
        spec([logged], measurements={"file": "log.csv"}, time=None),
    )
    rows = (
        f"{n / 25_000},{x},{(3 + math.sin(n / 3000 + x)) * 1e7:.0f}\n" for n in range(limits.FRAMES) for x in (0, 1, 2)
    )
    (folder / "frames.csv").write_text("time (s),depth (mm),heat (W/m^3)\n" + "".join(rows))
    yield f"{limits.FRAMES:,} times in a dose table", spec([{"type": "dose_table", "file": "frames.csv"}])
    side = math.isqrt(limits.SPOTS)
    yield f"{limits.SPOTS:,} spots", spec([light(15, SPOT | {"grid": {"count": side, "pitch": "1.2 mm"}}, **pulse)])
    raster = [[f"{n / 20} s", f"{n % 2 * 8} mm", f"{n * 0.15} mm"] for n in range(41)]
    yield "A raster of 40 lines", spec([light(1200, SPOT | {"path": raster}, **pulse)])
    turns = [(2 * n / limits.PATH_ROWS, 8 * math.pi * n / limits.PATH_ROWS) for n in range(limits.PATH_ROWS)]
    circle = [[f"{t} s", f"{2 * math.cos(angle):.5f} mm", f"{2 * math.sin(angle):.5f} mm"] for t, angle in turns]
    yield f"A circle in {limits.PATH_ROWS:,} rows", spec([light(300, SPOT | {"path": circle}, **pulse)])
    line = SPOT | {"path": [["0 s", "0 mm", "0 mm"], ["20 ms", "5 mm", "0 mm"]], "path_period": "20 ms"}
    yield "100 passes of 100 pulses", spec([light(1200, line, duration="20 us", period="0.2 ms", count=10_000)])


def measured(path: Path) -> str:
    def limit() -> None:
        resource.setrlimit(resource.RLIMIT_AS, (8 << 30,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (SECONDS,) * 2)

    command = [sys.executable, "-m", "heatspec", "run", path, "--out", path.with_suffix("")]
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, preexec_fn=limit)
    _, code, usage = os.wait4(child.pid, 0)
    outcome = {0: "converged", 2: "refused", 3: "boiled or inaccurate"}.get(os.waitstatus_to_exitcode(code), "failed")
    return f"{readable(usage.ru_utime + usage.ru_stime)} | {usage.ru_maxrss / 1e6:.1f} GB | {outcome}"


def table(folder: Path, chosen: str = "") -> Iterator[str]:
    yield "| Input | Time, with the report | Memory | Outcome |"
    yield "| --- " * 4 + "|"
    for number, (name, content) in enumerate(cases(folder)):
        (path := folder / f"case{number}.yaml").write_text(json.dumps(content, separators=(",", ": ")))
        if chosen in name:
            yield f"| {name} | {measured(path)} |"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for row in table(Path(scratch), *sys.argv[1:]):
            print(row, flush=True)
