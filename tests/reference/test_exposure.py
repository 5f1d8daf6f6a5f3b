"""An exposure counts to its end, however long the run is."""

import numpy as np
import pytest
from fd_specs import ALPHA, HENRIQUES, K, convective, fixed, flux, formula, layer, skin, spec

import heatspec

AIR = convective(10, 22)


def train(end, criterion, count=50, **more):
    source = flux(5e4, schedule={"duration": "20 ms", "period": "0.1 s", "count": count})
    wanted = {"probe": "surface", **criterion}
    return spec([layer(0.02)], end, deep=fixed(37), sources=[source], damage=HENRIQUES, threshold=wanted, **more)


def test_a_threshold_counts_the_pulses_after_the_end():
    summary = heatspec.run(train(0.5, {"temperature": "55 degC"})).summary
    since = 0.1 * np.arange(50)
    rise = 2 * 5e4 / K * np.sqrt(ALPHA / np.pi) * (np.sqrt(since + 0.02) - np.sqrt(since)).sum()
    assert summary["threshold"]["scale"] == pytest.approx(18 / rise, rel=1e-5)
    assert summary["threshold"]["until_s"] >= 4.92
    assert summary["threshold"]["sources"][0]["pulses"] == 50
    assert any("goes on until 4.92 s" in warning for warning in summary["warnings"])


@pytest.mark.parametrize("emissivity", [0, 0.9])
@pytest.mark.parametrize("criterion", [{"damage": 1}, {"cem43": "240 min"}, {"temperature": "50 degC"}])
@pytest.mark.parametrize("end", [0.2, 0.5])
def test_a_threshold_counts_the_cooling(criterion, emissivity, end):
    def threshold(end):
        surface, wanted = convective(10, 30, emissivity=emissivity), {"probe": "dermis", **criterion}
        return heatspec.run(skin(end=end, surface=surface, damage=HENRIQUES, threshold=wanted)).summary["threshold"]

    short, long = threshold(end), threshold(1000.0)
    assert short["scale"] == pytest.approx(long["scale"], rel=3e-5)
    assert long["until_s"] == 1000 > short["until_s"] > end


def test_a_threshold_that_is_hardly_lowered_stays_that_of_the_run():
    assert heatspec.run(train(5.0, {"damage": 1})).summary["threshold"]["until_s"] == 5


def test_a_threshold_waits_for_heat_that_has_not_arrived():
    wanted, source = {"probe": "p", "temperature": "38 degC"}, flux(1e4, schedule={"duration": "0.1 s"})
    problem = spec([layer(0.1)], 0.2, sources=[source], probes={"p": "5 mm"}, threshold=wanted)
    # From an instant source on a half-space, the peak at x is sqrt(2 / (pi e)) H / (rho c x).
    rise = np.sqrt(2 / (np.pi * np.e)) * 1e3 * ALPHA / (K * 5e-3)
    assert heatspec.run(problem).summary["threshold"]["scale"] == pytest.approx(1 / rise, rel=1e-5)


def test_a_source_that_stays_on_has_its_threshold_at_the_end_and_says_so():
    problem = spec([layer(0.01)], 2.0, sources=[flux(1e4)], threshold={"probe": "surface", "temperature": "55 degC"})
    summary = heatspec.run(problem).summary
    assert summary["threshold"]["until_s"] == 2
    assert any(warning.startswith("At the threshold, the peak is still rising") for warning in summary["warnings"])


def test_the_exposure_is_given_before_the_transmission():
    plain, dimmed = train(6.0, {"damage": 1}), train(6.0, {"damage": 1})
    dimmed["sources"][0]["transmission"] = "57 %"
    (direct,), (through,) = (heatspec.run(each).summary["threshold"]["sources"] for each in (plain, dimmed))
    assert through["irradiance_W_m2"] == pytest.approx(direct["irradiance_W_m2"] / 0.57, rel=1e-6)
    assert through["transmission"] == 0.57
    assert through["average_irradiance_W_m2"] == pytest.approx(0.2 * through["irradiance_W_m2"])
    assert through["total_radiant_exposure_J_m2"] == pytest.approx(50 * through["radiant_exposure_J_m2"])


@pytest.mark.parametrize("beam", [None, {"profile": "flat_top", "radius": "1 mm"}])
def test_a_run_without_an_end_lasts_until_it_has_settled(beam, tmp_path):
    problem = skin(2.5e5, end=600.0, beam=beam, surface=AIR, deep=fixed(37), damage=HENRIQUES, fd={"tolerance": 1e-5})
    long, result = heatspec.run(problem).summary, heatspec.run(problem | {"time": None})
    assert 0.5 < result.problem.end == result.spec.end < 600
    assert result.summary["warnings"] == []
    assert result.summary["lesion"]["depth_m"] == pytest.approx(long["lesion"]["depth_m"], rel=1e-4)
    for name, figures in long["probes"].items():
        assert result.summary["probes"][name]["peak_degC"] == pytest.approx(figures["peak_degC"], abs=1e-3)
        assert result.summary["probes"][name]["damage"] == pytest.approx(figures["damage"], rel=1e-3, abs=1e-4)
    assert heatspec.load_result(result.save(tmp_path, report=False)).problem.end == result.problem.end


def test_a_scald_or_a_formula_may_say_when_the_exposure_stops():
    water = {"points": [["0 s", "60 degC"], ["5 s", "30 degC"]], "interpolation": "step"}
    scald = spec([layer(0.01)], 1, fixed(water), probes={"p": "1 mm"}) | {"time": {"samples": 11}}
    heat = {"type": "volumetric", "power_density": formula("1e7*exp(-x/1e-3 - (t - 3)**2)", "W/m^3")}
    flash = spec([layer(0.01)], 1, sources=[heat], probes={"p": "1 mm"}) | {"time": None}
    for problem in (scald, flash):
        result = heatspec.run(problem)
        assert 4 < result.summary["probes"]["p"]["peak_time_s"] < result.problem.end


@pytest.mark.parametrize(("sources", "words"), [([flux(1e3)], "source 0 never stops"), ([], "no source or boundary")])
def test_an_exposure_that_never_stops_needs_an_end(sources, words):
    with pytest.raises(heatspec.InputError, match=words):
        heatspec.run(spec([layer(0.01)], 1, sources=sources) | {"time": None})


@pytest.mark.parametrize(("end", "is_said"), [(0.6, True), (100.0, False)])
def test_what_is_still_rising_is_said(end, is_said):
    warnings = " ".join(heatspec.run(skin(1.5e5, end=end, surface=AIR, deep=fixed(37))).summary["warnings"])
    assert ("The peak is still rising at time.end at dermis" in warnings) is is_said
    assert ("CEM43 is still accruing at time.end at surface" in warnings) is is_said


@pytest.mark.parametrize(("surface", "more"), [(convective(8000, -26), {}), (fixed(70), {"damage": HENRIQUES})])
def test_a_steady_start_under_the_exposure_itself_is_refused(surface, more):
    problem = skin(surface=surface, deep=fixed(37), initial="steady", **more)
    with pytest.raises(heatspec.InputError, match=r"initial: \{steady: \{surface"):
        heatspec.run(problem)
    settled = heatspec.run(problem | {"initial": {"steady": {"surface": AIR}}})
    in_air = heatspec.run(skin(surface=AIR, deep=fixed(37), initial="steady"))
    depths = np.linspace(0, 6e-3, 7)
    assert settled.temperature(depths, 0) == pytest.approx(in_air.temperature(depths, 0), abs=1e-9)
    assert abs(settled.temperature(0, 0.4).item() - in_air.temperature(0, 0.4).item()) > 10


def test_an_open_end_does_not_wait_until_resting_tissue_is_injured():
    """The constants of liver give a damage of 1 after an hour at 37 degC."""
    tissue = spec([layer(0.03)], 1, deep=fixed(37), sources=[flux(3e3, schedule={"duration": "90 s"})], damage="liver")
    summary = heatspec.run(tissue | {"time": None, "threshold": {"probe": "surface", "damage": 1}}).summary
    assert 0 < summary["lesion"]["depth_m"] < 0.015 and 0 < summary["threshold"]["scale"] < 1
    assert any("not heated at all" in warning for warning in summary["warnings"])


def test_a_nonlinear_cooling_is_followed_no_further_than_it_needs():
    def end(perfusion):
        layers = [layer(0.05, perfusion=perfusion)]
        tissue = spec(layers, 1, sources=[flux(2e4, schedule={"duration": "2 s"})], probes={"p": "1 mm"})
        return heatspec.run(tissue | {"time": None, "damage": HENRIQUES}).problem.end

    assert end(formula("0.01 + 1e-9*T_C", "1/s")) == pytest.approx(end("0.01 1/s"), rel=0.5)


def test_a_thresholds_irradiance_is_the_highest_of_a_formula():
    source = flux(1e4, scale=formula("1 + sin(37*t)*exp(-t/50)/2", ""), schedule={"duration": "2 s"})
    threshold = heatspec.run(
        spec([layer(0.01)], 3, sources=[source], threshold={"probe": "surface", "temperature": "50 degC"})
    ).summary["threshold"]
    t = np.linspace(0, 0.1, 1_000_001)
    highest = 1e4 * (1 + np.sin(37 * t) * np.exp(-t / 50) / 2).max()
    assert threshold["sources"][0]["irradiance_W_m2"] == pytest.approx(threshold["scale"] * highest, rel=1e-7)


@pytest.mark.parametrize(
    ("irradiance", "schedule"),
    [
        (1.5e7, {"duration": "1 us", "period": "0.2 ms", "count": 5000}),
        (1.6e9, {"duration": "10 us", "period": "5 s", "count": 50}),
        (5e7, {"duration": "10 us", "period": "1 ms", "count": 50, "bursts": {"period": "0.1 s", "count": 3}}),
    ],
)
def test_the_open_end_of_a_long_train_leaves_out_no_dose(irradiance, schedule):
    written = skin(2 * irradiance, schedule, damage=HENRIQUES, deep=fixed(37))
    settled = heatspec.run(written | {"time": None})
    longer = heatspec.run(written | {"time": {"end": f"{5 * settled.problem.end} s"}}).summary
    assert longer["lesion"]["depth_m"] > 0
    assert settled.summary["lesion"]["depth_m"] == pytest.approx(longer["lesion"]["depth_m"], rel=1e-3)
    assert not [each for each in settled.summary["warnings"] if "still" in each]
