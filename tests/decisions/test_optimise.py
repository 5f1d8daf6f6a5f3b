import json

import numpy as np
import pytest
from decision_specs import DURATION, FLUX, IRRADIANCE, between, half_space, rise
from scipy.optimize import brentq

import heatspec
from heatspec.cli import main

POWER = {IRRADIANCE: between("0.1 W/cm^2", "10 W/cm^2")}
PROBES = {"top": "0 mm", "below": "0.3 mm"}


def best(optimise, **changes):
    return heatspec.run(half_space(probes=PROBES, optimise=optimise, **changes), jobs=1).summary


def test_a_linear_problem_takes_a_few_solves_and_names_the_limit_that_binds():
    limits = {"hottest.peak_degC": "50 degC", "probes.below.cem43_min": "1 h"}
    summary = best({"maximise": "probes.below.peak_degC", "vary": POWER, "limits": limits})
    found = summary["optimise"]
    assert found[IRRADIANCE] == pytest.approx(FLUX * 13 / rise(0, 1), rel=1e-4)
    assert 49.999 < summary["hottest"]["peak_degC"] <= 50
    assert [each["binds"] for each in found["limits"].values()] == [True, False]
    assert found["limits"]["probes.below.cem43_min"]["to"] == 60
    assert found["linear"] and found["solves"] < 8 and summary["status"] == "converged"


def test_a_least_duration_between_two_limits():
    vary = POWER | {DURATION: between("0.1 s", "1.9 s")}
    limits = {"probes.top.peak_degC": "55 degC", "probes.below.peak_degC": between("46 degC", "60 degC")}
    spec = half_space(probes=PROBES, time={"end": "4 s"})
    found = heatspec.run(spec | {"optimise": {"minimise": "probes.top.peak_time_s", "vary": vary, "limits": limits}})
    t = np.linspace(0, 4, 40_001)
    shortest = brentq(lambda d: rise(3e-4, t, duration=d).max() / rise(0, d, duration=d) - 9 / 18, 0.1, 1.9)
    assert found.summary["optimise"][DURATION] == pytest.approx(shortest, rel=1e-3)
    assert found.spec.value(DURATION) == found.summary["optimise"][DURATION]


def test_no_lesion_is_the_threshold_of_damage():
    optimise = {"maximise": "probes.below.peak_degC", "vary": POWER, "limits": {"lesion.depth_m": "0 mm"}}
    summary = best(optimise, damage="henriques", threshold={"probe": "top", "damage": 1})
    assert summary["threshold"]["scale"] == pytest.approx(1, abs=1e-4)
    assert summary["lesion"]["depth_m"] == 0 and summary["optimise"]["limits"]["lesion.depth_m"]["binds"]


def test_a_varied_value_may_be_the_objective():
    optimise = {"maximise": IRRADIANCE, "vary": POWER, "limits": {"lesion.depth_m": "0 mm"}}
    summary = best(optimise, damage="henriques", threshold={"probe": "top", "damage": 1})
    assert summary["threshold"]["scale"] == pytest.approx(1, abs=1e-4)
    assert summary["optimise"]["objective"]["value"] == summary["optimise"][IRRADIANCE]


def test_a_best_value_on_the_end_of_its_range_is_that_end():
    summary = best(
        {"minimise": "hottest.peak_degC", "vary": {"layers.skin.conductivity": between("0.2 W/(m K)", "1 W/(m K)")}}
    )
    assert summary["optimise"]["layers.skin.conductivity"] == 1
    assert any("end of its range" in warning for warning in summary["warnings"])


def test_limits_that_cannot_be_met_are_said_and_exit_with_3(tmp_path, capsys):
    limits = {"probes.top.peak_degC": "45 degC", "probes.below.peak_degC": {"from": "46 degC"}}
    spec = half_space(probes=PROBES, optimise={"maximise": "probes.below.peak_degC", "vary": POWER, "limits": limits})
    (path := tmp_path / "plan.yaml").write_text(json.dumps(spec))
    assert main(["check", str(path)]) == 0
    assert main(["run", str(path), "--out", str(tmp_path / "out")]) == 3
    shown = capsys.readouterr()
    assert "at least 46 °C" in shown.out and "not met" in shown.out
    assert "No values in the ranges meet all the limits" in shown.err
    summary = heatspec.load_result(tmp_path / "out").summary
    assert (summary["status"], summary["optimise"]["feasible"]) == ("infeasible", False)


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"optimise.maximise": "probes.tpo.peak_degC"}, "Did you mean 'top'"),
        ({"optimise.maximise": "hottest.peak_degK"}, "Did you mean 'hottest.peak_degC'"),
        ({"optimise.maximise": "lesion.depth_m"}, "needs Arrhenius constants"),
        ({"optimise.maximise": "uncertainty.hottest.peak_degC.upper"}, "cannot choose them"),
        ({"optimise.maximise": None}, "Add `maximise` or `minimise`"),
        ({"optimise.limits.hottest.peak_degC": "3 mm"}, "not the unit of a temperature"),
        (
            {"threshold": {"probe": "top", "cem43": "1 min", "vary": IRRADIANCE, **POWER[IRRADIANCE]}},
            "sets this value too",
        ),
        ({"uncertainty": POWER}, "`optimise` sets this value too"),
    ],
)
def test_refusals(changes, said):
    with pytest.raises(heatspec.InputError, match=said):
        heatspec.run(heatspec.load(half_space(optimise={"maximise": "hottest.peak_degC", "vary": POWER}), changes))
