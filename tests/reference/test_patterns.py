"""Spots and scans, against Green's function of a half space."""

from itertools import pairwise

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.optimize import brentq, minimize, minimize_scalar
from scipy.special import erfcx
from scipy.stats import ncx2

import heatspec
from heatspec.model.symmetry import folded

K, CAPACITY, WIDTH = 0.5, 4e6, 2e-4  # the last is the radius at 1/e
ALPHA = K / CAPACITY
DAMAGE = {"frequency_factor": "3.1e98 1/s", "activation_energy": "627.6 kJ/mol"}


def half_space(watts, placing, schedule, end, **more):
    layer = {"conductivity": f"{K} W/(m K)", "density": "1000 kg/m^3", "specific_heat": "4000 J/(kg K)"}
    beam = {"profile": "gaussian", "radius": f"{WIDTH} m", "level": "1/e", **placing}
    return {
        "layers": [{"name": "tissue", "thickness": "8 mm", **layer}],
        "boundaries": {"surface": "insulated", "deep": "insulated"},
        "initial": "37 degC",
        "sources": [{"type": "surface_flux", "power": f"{watts} W", "beam": beam, "schedule": schedule}],
        "time": {"end": f"{end} s", "samples": 21},
        "probes": {
            "near": {"depth": "0 mm", "y": "0.3 mm", "z": "-0.1 mm"},
            "far": {"depth": "0.2 mm", "y": "-0.2 mm"},
        },
        **more,
    }


def green(x, distance, age):
    """The rise for each joule of the Gaussian spot."""
    spread = WIDTH**2 + 4 * ALPHA * age
    in_depth = np.exp(-(x**2) / (4 * ALPHA * age)) / (CAPACITY * np.sqrt(np.pi * ALPHA * age))
    return in_depth * np.exp(-(distance**2) / spread) / (np.pi * spread)


def moving(x, place, t, centre, watts, edges):
    """Duhamel's integral, between the edges at which the power or the path switches."""

    def heating(root):
        return 2 * root * watts(t - root**2) * green(x, abs(place - centre(t - root**2)), root**2)

    roots = np.sqrt(t - np.unique(np.clip([0, *edges, t], 0, t)))
    return 37 + sum(quad(heating, b, a, epsabs=1e-10, epsrel=1e-10)[0] for a, b in pairwise(roots))


def assert_probes(result, centre, watts, edges, copies=(0,)):
    times = result.problem.times
    exact = np.array(
        [
            [sum(moving(x, place - copy, t, centre, watts, edges) - 37 for copy in copies) for t in times]
            for x, place in ((0.0, 3e-4 - 1e-4j), (2e-4, -2e-4))
        ]
    )
    error = np.linalg.norm(result.probes.values.T - 37 - exact) / np.linalg.norm(exact)
    assert result.summary["status"] == "converged"
    assert error < min(1e-6, 3 * result.summary["error"] + 1e-8)


def test_a_moving_source_follows_greens_function():
    path = [
        ["0.05 s", "-1 mm", "0 mm"],
        ["0.25 s", "1 mm", "0.2 mm"],
        ["0.25 s", "0 mm", "1 mm"],
        ["0.4 s", "0 mm", "0 mm"],
    ]
    result = heatspec.run(half_space(0.02, {"path": path}, {"start": "0.02 s", "duration": "0.45 s"}, 0.63))

    def centre(t):
        return np.interp(t, [0.05, 0.25, 0.25, 0.4], [-1e-3, 1e-3 + 2e-4j, 1e-3j, 0])

    assert_probes(result, centre, lambda t: 0.02 * (0.02 < t < 0.47), [0.02, 0.05, 0.25, 0.4, 0.47])


@pytest.mark.parametrize(
    ("schedule", "scale"),
    [
        ({"start": "3 ms", "duration": "0.5 s"}, 1),
        ({"duration": "1 ms", "period": "2.5 ms", "count": 190}, 1),
        ({"duration": "0.1 s"}, {"expression": "1 + sin(9*t)"}),
    ],
)
def test_repeated_passes_follow_greens_function(schedule, scale):
    placing = {"path": [["0 s", "-0.5 mm", "0 mm"], ["10 ms", "0.5 mm", "0 mm"]], "path_period": "10 ms"}
    spec = half_space(0.01, placing, schedule, 0.613, time={"end": "0.613 s", "samples": 6})
    spec["sources"][0]["scale"] = scale
    result = heatspec.run(spec)
    pulses, level = result.problem.schedules[0], (lambda t: 1) if scale == 1 else (lambda t: 1 + np.sin(9 * t))
    edges = [*np.arange(62) * 0.01, *pulses.switches(1.0)]
    assert_probes(result, lambda t: 0.1 * (t % 0.01) - 5e-4, lambda t: 0.01 * pulses.is_on(t) * level(t), edges)


def test_the_rim_of_a_fast_flat_top_follows_greens_function():
    speed, watts, stop, absorption = 0.2, 0.3, 0.01, 3e4
    path = [["0 s", "-1 mm", "0 mm"], [f"{stop} s", "1 mm", "0 mm"]]
    written = half_space(watts, {}, {"duration": f"{stop} s"}, 2 * stop)
    written["sources"][0] |= {"type": "beer_lambert", "beam": {"profile": "flat_top", "radius": "0.2 mm", "path": path}}
    written["layers"][0]["absorption"] = f"{absorption} 1/m"
    result = heatspec.run(written)

    def rise(place, t):
        """At the surface. The share of a Gaussian that lies in a disc is a noncentral chi-squared distribution."""

        def heating(root):
            distance, variance = abs(place + 1e-3 - speed * (t - root**2)), 2 * ALPHA * root**2
            in_depth = absorption * erfcx(absorption * np.sqrt(ALPHA) * root)
            return 2 * root * in_depth * ncx2.cdf(WIDTH**2 / variance, 2, distance**2 / variance)

        crossings = (place.real + 1e-3 + np.array([-1, 1]) * np.sqrt(WIDTH**2 - place.imag**2)) / speed
        roots = np.sqrt(t - np.unique(np.clip([0, *crossings, t - 1e-12], 0, t - 1e-12)))
        lit = sum(quad(heating, b, a, epsabs=1e-11, epsrel=1e-9, limit=200)[0] for a, b in pairwise(roots))
        return watts / (np.pi * WIDTH**2 * CAPACITY) * lit

    leaves = (1.3e-3 + np.sqrt(WIDTH**2 - 1e-4**2)) / speed  # when the rim passes the probe `near` again
    t = leaves + np.array([-3e-4, -3e-5, -3e-6, 3e-6, 3e-5, 3e-4])
    exact = np.array([rise(3e-4 - 1e-4j, each) for each in t])
    assert result.summary["status"] == "converged"
    assert result.temperature(0.0, t, y=3e-4, z=-1e-4).ravel() - 37 == pytest.approx(exact, abs=1e-6 * exact.max())
    hottest = result.summary["hottest"]
    highest = -minimize_scalar(lambda t: -rise(0j, t), bounds=(5.9e-3, 6.1e-3), options={"xatol": 1e-10}).fun
    assert abs(hottest["peak_degC"] - 37 - highest) <= hottest["error_K"] < 0.02


def brief_pulses(placing, kind, duration):
    """Twelve pulses, each of which is over long before its heat has spread."""
    spec = half_space(0, placing, {"duration": f"{duration} s", "period": "4 ms", "count": 12}, 0.07)
    spec["layers"][0]["absorption"] = "1000 1/cm"
    spec["sources"][0] |= {
        "type": kind,
        "power": f"{5e-4 / duration**0.5 if kind == 'surface_flux' else 5e-5 / duration} W",
    }
    return heatspec.run(spec)


@pytest.mark.parametrize("kind", ["beer_lambert", "surface_flux"])
def test_nanosecond_pulses_on_a_path_that_hardly_moves_heat_as_a_spot_does(kind):
    path = {"path": [["0 s", "0 m", "0 m"], ["0.05 s", "1e-12 m", "0 m"]]}
    scanned, still = (brief_pulses(each, kind, 1e-8) for each in (path, {}))
    x, t = [0, 2e-8, 1e-7, 1e-5], 0.02 + 1e-8 * np.array([0.5, 1 - 1e-6, 2, 100])
    change = still.summary["hottest"]["peak_degC"] - 37
    assert scanned.temperature(x, t) == pytest.approx(still.temperature(x, t), abs=2e-6 * change)


@pytest.mark.parametrize("seed", range(3))
def test_no_pulse_of_a_scan_is_hotter_than_the_hottest_place(seed):
    """The pulses peak within a thousandth of each other, and some lie in one cell of the search."""
    places = np.random.default_rng(seed).uniform(-5e-4, 5e-4, (3, 2))
    path = [[f"{t} s", f"{y} m", f"{z} m"] for t, (y, z) in zip((0, 0.012, 0.025), places, strict=True)]
    result = brief_pulses({"path": path, "path_period": "0.027 s"}, "surface_flux", 3e-7)
    ends, scan = 4e-3 * np.arange(12) + 3e-7 * (1 - 1e-9), result.problem.scans[0][0].scan
    hottest = result.summary["hottest"]
    assert (
        max(result.solution.temperature(0, t, scan(t)).item() for t in ends)
        <= hottest["peak_degC"] + hottest["error_K"]
    )


def test_the_hottest_place_under_many_small_pulses_is_within_its_error():
    path = [["0 s", "0 mm", "0 mm"], ["0.1 s", "0.8 mm", "0 mm"]]
    written = half_space(4, {"path": path}, {"duration": "1 us", "period": "0.1 ms", "count": 1000}, 0.15)
    written["sources"][0]["type"], written["layers"][0]["absorption"] = "beer_lambert", "50 1/cm"
    result = heatspec.run(written)
    hottest, ends = result.summary["hottest"], 1e-4 * np.arange(500, 1000) + 1e-6
    highest = result.temperature([0, 1e-6], ends, y=np.linspace(4e-4, 8e-4, 41), z=0.0).max()
    assert 1e-5 < hottest["error_K"] / (highest - 37) < 0.02
    assert hottest["peak_degC"] == pytest.approx(highest, abs=hottest["error_K"] / 10)


def test_a_row_of_spots_can_be_scanned():
    placing = {
        "path": [["0 s", "0 mm", "0 mm"], ["0.2 s", "1 mm", "0 mm"]],
        "grid": {"count": [1, 2], "pitch": "0.5 mm"},
    }
    result = heatspec.run(half_space(0.01, placing, {"duration": "0.2 s"}, 0.31))
    assert_probes(result, lambda t: 5e-3 * t, lambda t: 0.01 * (t < 0.2), [0.2], (2.5e-4j, -2.5e-4j))


def spots(centres, watts=0.018, **more):
    placing = {"centres": [[f"{each.real} m", f"{each.imag} m"] for each in centres]}
    return half_space(watts, placing, {"duration": "0.3 s"}, 0.9, damage=DAMAGE, **more)


def test_one_centred_spot_gives_the_old_answer():
    plain = heatspec.run(half_space(0.018, {}, {"duration": "0.3 s"}, 0.9, damage=DAMAGE))
    centred = heatspec.run(spots([0j]))
    for key in ("probes", "hottest", "lesion"):
        assert centred.summary[key] == plain.summary[key]


def test_a_spot_off_the_axis_gives_the_same_figures_moved():
    shift = 3e-4 - 4e-4j
    plain, moved = (heatspec.run(spots([centre])) for centre in (0j, shift))
    hottest, lesion, own = moved.summary["hottest"], moved.summary["lesion"], plain.summary["lesion"]
    assert hottest["peak_degC"] == pytest.approx(plain.summary["hottest"]["peak_degC"], abs=hottest["error_K"])
    assert complex(hottest["y_m"], hottest["z_m"]) == pytest.approx(shift, abs=WIDTH / 300)
    radius = own["radius_m"]
    sizes = {"depth_m": own["depth_m"], "radius_m": 5e-4 + radius, "y_from_m": 3e-4 - radius, "z_to_m": radius - 4e-4}
    assert {key: lesion[key] for key in sizes} == pytest.approx(sizes, abs=lesion["error_m"])
    assert abs(lesion["volume_m3"] - own["volume_m3"]) < lesion["volume_error_m3"] < 0.05 * own["volume_m3"]
    assert lesion["error_m"] < 0.05 * radius
    there = moved.temperature([0, 1e-4], [0.2, 0.5], y=[3e-4, 5e-4], z=-4e-4)
    assert there == pytest.approx(plain.temperature([0, 1e-4], [0.2, 0.5], [0, 2e-4]), abs=2e-4)
    assert moved.temperature(0, 0.1, y=[0, 1e-4, 2e-4], z=[0, 1e-4]).shape == (1, 1, 3, 2)


@pytest.mark.parametrize(
    ("placing", "images"),
    [
        ({"grid": {"count": [3, 3], "pitch": "0.5 mm"}}, 8),
        ({"grid": {"count": [3, 2], "pitch": "0.5 mm"}}, 4),
        ({"centres": [["1 mm", "0 mm"], ["0 mm", "2 mm"], ["0 mm", "0 mm"]]}, 1),
        ({"centres": [["1 mm", "-1 mm"], ["-1 mm", "1 mm"]]}, 2),
        ({"path": [["0 s", "-1 mm", "0 mm"], ["0.3 s", "1 mm", "0 mm"]]}, 2),
        ({"path": [["0 s", "-1 mm", "-1 mm"], ["0.1 s", "1 mm", "0 mm"], ["0.3 s", "-1 mm", "1 mm"]]}, 1),
    ],
)
def test_a_search_folds_only_places_that_have_one_temperature(placing, images):
    result = heatspec.run(half_space(0.018, placing, {"duration": "0.3 s"}, 0.5))
    places = 1e-4 * np.array([y + 1j * z for a, b in ((2, 5), (5, 2)) for y in (-a, a) for z in (-b, b)])
    kept = folded(result.problem, places)
    own, other = (result.solution.temperature(0.0, [0.1, 0.4], each) for each in (places, kept))
    assert other == pytest.approx(own, abs=1e-5)
    assert len(set(kept)) == 8 // images


def test_the_hottest_place_and_the_lesion_may_lie_between_spots():
    centres = np.array([0, 2.6e-4, 1e-4 + 2.4e-4j])
    summary = heatspec.run(spots(centres, 0.008)).summary

    def rise(x, place, t):
        return sum(moving(x, place, t, lambda _, at=at: at, lambda t: 0.008 * (t < 0.3), [0.3]) - 37 for at in centres)

    best = minimize(lambda at: -rise(0.0, 1e-4 * complex(*at), 0.3), [1, 1], method="Nelder-Mead", tol=1e-6)
    assert summary["hottest"]["peak_degC"] == pytest.approx(37 - best.fun, abs=summary["hottest"]["error_K"])

    def damage(x):
        def rate(t):
            return 3.1e98 * np.exp(-627.6e3 / 8.314462618 / (310.15 + rise(x, 1e-4 * complex(*best.x), t)))

        return quad(rate, 0.1, 0.3, epsrel=1e-4)[0] + quad(rate, 0.3, 0.5, epsrel=1e-4)[0]

    depth = brentq(lambda x: np.log(damage(x)), 1e-5, 3e-4, rtol=1e-4)
    assert summary["lesion"]["depth_m"] == pytest.approx(depth, abs=summary["lesion"]["error_m"])


@pytest.mark.parametrize(
    ("criterion", "key", "size"),
    [({"lesion_depth": "0.1 mm"}, "depth_m", 1e-4), ({"lesion_diameter": "1 mm"}, "radius_m", 5e-4)],
)
def test_a_threshold_on_a_patterns_lesion(criterion, key, size):
    summary = heatspec.run(spots([-3e-4, 1e-4j], threshold={**criterion, "apply": True})).summary
    assert summary["status"] != "inaccurate"
    assert summary["lesion"][key] == pytest.approx(size, abs=summary["lesion"]["error_m"])


def test_a_threshold_at_a_probe_beside_a_scan():
    placing = {"path": [["0 s", "0 mm", "0 mm"], ["0.2 s", "1 mm", "0 mm"]]}
    threshold = {"probe": "near", "temperature": "55 degC"}
    summary = heatspec.run(half_space(0.01, placing, {"duration": "0.2 s"}, 0.3, threshold=threshold)).summary

    def cooler(t):
        return 37 - moving(0.0, 3e-4 - 1e-4j, t[0] / 10, lambda t: 5e-3 * t, lambda t: 0.01, [])

    assert summary["threshold"]["scale"] == pytest.approx(
        18 / -minimize(cooler, [0.7], method="Nelder-Mead", tol=1e-7).fun, rel=4e-6
    )


@pytest.mark.parametrize(
    "placing", [{"grid": {"count": 2, "pitch": "1 mm"}}, {"path": [["0 s", "0 m", "0 m"], ["0.3 s", "1 mm", "0 m"]]}]
)
def test_a_pattern_without_damage_may_leave_its_end_open(placing):
    result = heatspec.run(half_space(0.018, placing, {"duration": "0.3 s"}, 1) | {"time": None})
    assert result.summary["status"] == "converged"
    assert result.summary["probes"]["far"]["peak_time_s"] < result.problem.end


def test_a_pattern_is_saved_and_opened(tmp_path):
    spec = half_space(
        0.01, {"path": [["0 s", "0 mm", "0 mm"], ["0.2 s", "1 mm", "0.1 mm"]]}, {"duration": "0.2 s"}, 0.3
    )
    spec["sources"].append(spots([2e-4, 5e-4j])["sources"][0])
    result = heatspec.run(spec)
    opened = heatspec.load_result(result.save(tmp_path / "out"))
    at = {"x": [0, 1e-4], "t": [0.05, 0.25], "y": [1e-4, 6e-4], "z": [0, 2e-4]}
    assert opened.temperature(**at) == pytest.approx(result.temperature(**at), abs=1e-5)
    assert opened.field.dims == ("time", "depth", "y")


SCAN = {"path": [["0 s", "0 mm", "0 mm"], ["0.2 s", "1 mm", "0 mm"]]}
SPRAY = {
    "type": "convective",
    "h": {"points": [["0 s", "10 W/(m^2 K)"], ["1 s", "900 W/(m^2 K)"]]},
    "ambient": "20 degC",
}


@pytest.mark.parametrize(
    ("placing", "changes", "words"),
    [
        (
            SCAN,
            {"layers.0.perfusion": {"expression": "1e-3*T_C/37", "unit": "1/s"}},
            "cannot solve properties that vary",
        ),
        (SCAN, {"boundaries.surface": SPRAY}, "a scan under a heat transfer coefficient that changes"),
        (SCAN | {"path_period": "0.1 s"}, {}, "longer than its period"),
        ({"path_period": "0.1 s"}, {}, "no `path` to repeat"),
        ({"path": [["1 s", "0 mm", "0 mm"], ["0 s", "1 mm", "0 mm"]]}, {}, "comes before"),
        ({"centres": [["1 mm"]]}, {}, "a row is 2 values"),
        (SCAN, {"damage": DAMAGE, "threshold": {"lesion_diameter": "0.2 mm"}}, "put a probe where its edge should be"),
    ],
)
def test_what_a_pattern_cannot_do_is_refused_by_name(placing, changes, words):
    with pytest.raises(heatspec.InputError, match=words):
        heatspec.run(heatspec.load(half_space(0.01, placing, {"duration": "0.2 s"}, 0.3)).changed(changes))


def test_a_path_may_come_from_a_file(tmp_path):
    (tmp_path / "path.csv").write_text("z (um),time (ms),y (mm)\n0,0,0\n0,200,1\n")
    from_file, listed = (
        heatspec.run(half_space(0.01, placing, {"duration": "0.2 s"}, 0.3)).probes.values
        for placing in ({"path": {"file": str(tmp_path / "path.csv")}}, SCAN)
    )
    assert from_file == pytest.approx(listed, abs=1e-9)
