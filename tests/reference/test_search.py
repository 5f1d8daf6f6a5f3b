"""The hottest place, the lesion and boiling are found wherever they lie."""

import numpy as np
import pytest
from fd_specs import ALPHA, HENRIQUES, RHO, C, convective, fixed, flux, formula, layer, skin, spec
from scipy.optimize import brentq

import heatspec
from heatspec.analysis.lesion import log_damage_at
from heatspec.analysis.measures import peaks
from heatspec.analysis.timeline import Timeline
from heatspec.analysis.warming import last_cycle_start


def focus(depth, width, kelvin_per_second, duration):
    heat = formula(f"{kelvin_per_second * RHO * C}*exp(-((x - {depth})/{width})**2)", "W/m^3")
    return {"type": "volumetric", "power_density": heat, "schedule": {"duration": f"{duration} s"}}


def focus_rise(width, kelvin_per_second, t):
    """At the centre of a Gaussian source in tissue without ends."""
    return kelvin_per_second * width * (np.sqrt(width**2 + 4 * ALPHA * t) - width) / (2 * ALPHA)


def lit(irradiance, duration, **more):
    schedule = {"duration": f"{duration} s"}
    return {"type": "beer_lambert", "irradiance": f"{irradiance} W/m^2", "schedule": schedule, **more}


def disc(radius):
    return {"profile": "flat_top", "radius": f"{radius} m"}


def test_a_deep_focus_is_the_hottest_place_and_boils_first():
    sources = [focus(0.0, 1e-3, 30, 1), focus(0.031, 4e-4, 110, 1)]
    result = heatspec.run(spec([layer(0.08)], 40.0, sources=sources, probes={"p": "0 mm"}))
    summary, exact = result.summary, 37 + focus_rise(4e-4, 110, 1)
    assert abs(summary["hottest"]["peak_degC"] - exact) <= summary["hottest"]["error_K"] < 1e-3
    assert (summary["hottest"]["depth_m"], summary["hottest"]["time_s"]) == pytest.approx((0.031, 1), rel=1e-5)
    assert summary["status"] == "boiled"
    assert summary["boiling_from_s"] == pytest.approx(brentq(lambda t: focus_rise(4e-4, 110, t) - 63, 0, 1), rel=1e-5)
    assert result.samples.profiles["peak_degC"].max() == pytest.approx(exact, abs=0.5)


def test_the_first_place_to_boil_need_not_be_the_hottest():
    sources = [focus(0.01, 1e-4, 1200, 0.1), focus(0.03, 2e-3, 100, 2)]
    summary = heatspec.run(spec([layer(0.06)], 5.0, sources=sources, probes={"p": "0 mm"})).summary
    assert summary["hottest"]["depth_m"] == pytest.approx(0.03, rel=1e-5)
    first = brentq(lambda t: focus_rise(1e-4, 1200, t) - 63, 0, 0.1)
    assert summary["boiling_from_s"] == pytest.approx(first, rel=1e-5)


def test_a_cold_front_makes_no_false_peak():
    summary = heatspec.run(spec([layer(0.02)], 10.0, fixed(-20), probes={"p": "5 mm"})).summary
    assert summary["status"] == "converged"
    assert summary["hottest"]["peak_degC"] == pytest.approx(37, abs=1e-4)


def test_a_boundary_is_hottest_at_the_instant_of_its_jump():
    splash = {"points": [["0 s", "30 degC"], ["2 s", "30 degC"], ["2 s", "90 degC"], ["3 s", "30 degC"]]}
    hottest = heatspec.run(spec([layer(0.01)], 10.0, fixed(splash), probes={"p": "1 mm"})).summary["hottest"]
    assert (hottest["peak_degC"], hottest["time_s"], hottest["depth_m"]) == pytest.approx((90, 2, 0), abs=1e-3)


def test_a_buried_lesion_has_a_top_and_is_as_thick_as_it_is():
    result = heatspec.run(spec([layer(0.04)], 20.0, sources=[focus(0.017, 1e-4, 700, 0.1)], damage=HENRIQUES))
    lesion = result.summary["lesion"]
    assert 0 < lesion["depth_m"] - lesion["top_m"] < 2e-4
    assert (lesion["depth_m"] + lesion["top_m"]) / 2 == pytest.approx(0.017, abs=lesion["error_m"] + 1e-12)
    assert lesion["error_m"] < 1e-8
    assert not lesion["at_least"]
    edges = np.array([[lesion["top_m"], 0], [lesion["depth_m"], 0]])
    assert log_damage_at(result.solved, edges) == pytest.approx([0, 0], abs=1e-4)


@pytest.mark.parametrize(
    ("layers", "at_least"),
    [
        ([layer(1e-4, damage=HENRIQUES)], True),
        ([layer(1e-4, damage=HENRIQUES), layer(1e-2, "bone")], True),
        ([layer(1e-4, "dressing"), layer(1e-2, damage=HENRIQUES)], True),
        ([layer(1e-2, damage=HENRIQUES), layer(1e-2, "bone")], False),
    ],
)
def test_a_lesion_that_is_cut_short_says_so(layers, at_least):
    lesion = heatspec.run(spec(layers, 10.0, fixed(70))).summary["lesion"]
    assert lesion["depth_m"] > 0
    assert lesion["at_least"] is at_least


def test_a_ring_is_found_off_the_axis():
    sources = [lit(2e6, 0.02, beam=disc(3e-4)), lit(2e6, 0.02, beam=disc(2e-4), scale=-1)]
    problem = spec([layer(1e-3, absorption="70 1/cm")], 0.1, sources=sources, damage=HENRIQUES, probes={"p": "0 mm"})
    result = heatspec.run(problem | {"fd": {"tolerance": 1e-4}})
    summary = result.summary
    assert summary["probes"]["p"]["damage"] < 1e-3
    assert 2e-4 < summary["hottest"]["radius_m"] < summary["lesion"]["radius_m"] < 3e-4
    assert result.samples.profiles["peak_degC"].max() == pytest.approx(summary["hottest"]["peak_degC"], abs=0.1)
    assert np.nanmax(result.samples.profiles["damage"]) > 1


def test_the_volume_of_a_lesion_that_is_a_cylinder():
    """Evenly heated through the slab, so that the lesion's radius is the same at every depth."""
    beam = {"profile": "gaussian", "radius": "1 mm", "level": "1/e"}
    source = {"type": "volumetric", "power_density": "2e8 W/m^3", "beam": beam, "schedule": {"duration": "1 s"}}
    lesion = heatspec.run(spec([layer(2e-3)], 10.0, sources=[source], damage=HENRIQUES)).summary["lesion"]
    assert (lesion["top_m"], lesion["depth_m"], lesion["at_least"]) == (0, 2e-3, True)
    assert abs(lesion["volume_m3"] - np.pi * lesion["radius_m"] ** 2 * 2e-3) <= lesion["volume_error_m3"]
    assert lesion["volume_error_m3"] < 1e-3 * lesion["volume_m3"]


def test_a_threshold_that_boils_elsewhere_is_no_success():
    sources = [flux(1e3, schedule={"duration": "1 s"}), focus(0.013, 1e-4, 100, 0.1)]
    wanted = {"probe": "surface", "temperature": "55 degC"}
    summary = heatspec.run(spec([layer(0.03)], 2.0, sources=sources, threshold=wanted)).summary
    assert (summary["status"], summary["boiling_from_s"]) == ("boiled", None)
    rise = summary["threshold"]["scale"] * focus_rise(1e-4, 100, 0.1)
    assert summary["threshold"]["hottest_degC"] == pytest.approx(37 + rise, rel=1e-5)


def test_boiling_water_on_the_skin_does_not_boil_it():
    assert heatspec.run(skin(0, surface=fixed(100))).summary["status"] == "converged"


def random_stack(seed):
    """Thin and buried sources, some under a beam or a ring, that heat the tissue by some tens of kelvin."""
    rng = np.random.default_rng(seed)

    def spread(low, high):
        return float(np.exp(rng.uniform(np.log(low), np.log(high))))

    duration, has_beam = spread(1e-3, 3), seed % 3 == 0
    reach = np.sqrt(ALPHA * duration)
    layers = [layer(spread(0.05, 40) * reach, f"l{n}", spread(0.2, 0.6)) for n in range(rng.integers(1, 5))]
    for each in layers[1:]:
        each["contact_resistance"] = f"{rng.choice([0, 0, reach])} m^2 K/W"
    thicknesses = [float(each["thickness"].split()[0]) for each in layers]
    sources, depth = [], sum(thicknesses)
    for _ in range(rng.integers(1, 3 if has_beam else 4)):
        if rng.random() < 0.5:
            width = min(spread(0.1, 3) * reach, depth / 4)
            rate = rng.uniform(25, 55) / focus_rise(width, 1, duration)
            source = focus(rng.uniform(0, depth), width, rate, duration)
        else:
            heated = rng.integers(len(layers))
            rate = rng.uniform(25, 55) / focus_rise(thicknesses[heated] / 2, 1, duration)
            source = focus(0, 1, 0, duration) | {"power_density": f"{rate * RHO * C} W/m^3", "layer": f"l{heated}"}
        if has_beam:
            radius = spread(4, 10) * reach
            sources += [source | {"beam": disc(radius)}, source | {"beam": disc(radius / 2), "scale": -1}]
        else:
            sources.append(source)
    surface = rng.choice(["insulated", fixed(20), convective(spread(10, 1e4), 10)])
    settings = {"damage": HENRIQUES, "fd": {"tolerance": 1e-3 if has_beam else 1e-6}, "probes": {"p": "0 mm"}}
    return spec(layers, spread(2, 20) * duration, surface, fixed(37), sources=sources, **settings), rng


@pytest.mark.parametrize("seed", range(18))
def test_no_point_is_hotter_than_the_hottest_or_injured_outside_the_lesion(seed):
    problem, rng = random_stack(seed)
    result = heatspec.run(problem)
    assert result.summary["status"] != "inaccurate"
    hottest, lesion, solved = result.summary["hottest"], result.summary["lesion"], result.solved
    depth, has_beam = result.problem.depth, result.problem.has_beam
    marks = np.concatenate([result.problem.edges, [hottest["depth_m"], lesion["top_m"], lesion["depth_m"]]])
    near = (marks[:, None] + depth * 10 ** rng.uniform(-6, -1, 24) * rng.choice([-1, 1], 24)).ravel()
    depths = np.clip(np.concatenate([rng.uniform(0, depth, 200 if has_beam else 4000), near]), 0, depth)
    radii = rng.uniform(0, result.samples.radii[-1] / 2, 40) if has_beam else np.zeros(1)
    x, r = np.repeat(depths, len(radii)), np.tile(radii, len(depths))

    course = Timeline(solved, for_peaks=True).history([solved], x, r)
    assert peaks(course)[0].max() <= hottest["peak_degC"] + hottest["error_K"]
    read = result.temperature(hottest["depth_m"], hottest["time_s"], hottest.get("radius_m", 0)).item()
    assert read == pytest.approx(hottest["peak_degC"], abs=hottest["error_K"])
    injured, error = log_damage_at(solved, np.column_stack([x, r])) >= 0, lesion["error_m"]
    assert np.all((x[injured] >= lesion["top_m"] - error) & (x[injured] <= lesion["depth_m"] + error))
    assert np.all(r[injured] <= (lesion["radius_m"] or 0) + error)
    assert injured.any() == (lesion["depth_m"] > 0)


TRAIN = {"start": "0.1 s", "duration": "1 ms", "period": "10 ms", "count": 60}
WARM_START = {"initial": "50 degC", "boundaries": {"surface": convective(2000, 20), "deep": fixed(20)}}


@pytest.mark.parametrize(
    ("schedule", "changes", "start"),
    [
        (TRAIN, {}, 0.69),
        (TRAIN, {"time": {"end": "0.455 s"}}, 0.44),
        (TRAIN | {"count": 5, "bursts": {"period": "0.1 s", "count": 7}}, {}, 0.7),
        (TRAIN, WARM_START | {"initial": "steady"}, 0.69),
        (TRAIN, WARM_START, 0.0),
        (TRAIN, {"sources": [lit(5e5, 1) | {"schedule": TRAIN}, lit(3e5, 0.15)]}, 0.14),
        (
            TRAIN,
            {
                "sources": [
                    lit(5e5, 1) | {"schedule": TRAIN},
                    focus(0.0, 1e-3, -200, 9) | {"schedule": {"start": "0.4 s"}},
                ]
            },
            0.0,
        ),
    ],
)
def test_the_search_for_a_peak_skips_only_cycles_that_a_later_one_beats(schedule, changes, start):
    result = heatspec.run(skin(5e5, schedule) | changes)
    assert last_cycle_start(result.problem, result.problem.end) == pytest.approx(start)
    hottest, x = result.summary["hottest"], np.append(0.0, np.geomspace(1e-6, 6e-3, 300))
    in_all_cycles = peaks(Timeline(result.solved).history([result.solved], x, 0 * x))[0].max()
    assert hottest["peak_degC"] - 1e-3 < in_all_cycles <= hottest["peak_degC"] + hottest["error_K"]
