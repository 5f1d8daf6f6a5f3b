import numpy as np
import pytest
from estimation_runs import OBSERVER, PERFUSION, TIMES, cooled, truth, write

import heatspec


@pytest.fixture
def columns(tmp_path):
    return truth(tmp_path, {})


def spec_of(folder, times, columns, changes=None):
    return heatspec.load(cooled(write(folder / "run.csv", times, columns), plugins={"observer": OBSERVER}), changes)


def streamed(spec, times, columns):
    stream = heatspec.Stream(spec)
    rows = [{name: values[row] for name, values in columns.items()} for row in range(len(times))]
    return np.array([stream.step(time, row).probes["needle"] for time, row in zip(times, rows, strict=True)])


def test_waits_for_the_first_reading_of_what_drives_the_model(tmp_path, columns):
    columns["bolus"] = np.where(TIMES < 50, np.nan, columns["bolus"])
    result = heatspec.run(spec := spec_of(tmp_path, TIMES, columns))
    found = streamed(spec, TIMES, columns)
    assert np.isnan(found[:2]).all()
    np.testing.assert_allclose(found[2:], result.probes.sel(probe="needle")[2:], rtol=0, atol=1e-9)
    assert any("'bolus' is first read at t = 60 s" in each for each in result.summary["warnings"])


@pytest.mark.parametrize(("changes", "first"), [({}, 0), ({"measurements.start": "1045 s"}, 2)])
def test_follows_the_clock_of_the_logger(tmp_path, columns, changes, first):
    spec = spec_of(tmp_path, TIMES + 1000, columns, changes)
    found, batch = streamed(spec, TIMES + 1000, columns), heatspec.run(spec).probes.sel(probe="needle")
    assert np.isnan(found[:first]).all()
    np.testing.assert_allclose(found[first:], batch[first - len(found) :], rtol=0, atol=1e-9)


def test_runs_on_past_the_end_of_the_file(tmp_path, columns):
    short = spec_of(tmp_path, TIMES[:3], {name: values[:3] for name, values in columns.items()})
    assert streamed(short, TIMES, columns)[-1] == pytest.approx(columns["needle"][-1], abs=0.05)


def test_a_refused_row_changes_nothing(tmp_path, columns):
    spec = spec_of(tmp_path, TIMES, columns)
    clean, troubled = heatspec.Stream(spec), heatspec.Stream(spec)
    assert set(clean.columns) == {"surface", "bolus"}
    clean.step(0, {"surface": 35, "bolus": 30.0})
    troubled.step(0, {"Surface": "95 degF", "bolus": "303.15 K", "needle": 1})
    for time, row, message in [
        (0, {"surface": 35, "bolus": 30}, "not after the last"),
        (np.nan, {"surface": 35, "bolus": 30}, "not after the last"),
        (9, {"surfce": 35, "bolus": 30}, "no 'surface'"),
        (9, {"surface": -300, "bolus": 30}, "absolute zero"),
        (9, {"surface": 35, "bolus": 30, "nedle": 36}, "no column 'nedle'"),
        (9, {"surface": np.inf, "bolus": 30}, "not a finite"),
        (9, {"surface": "35", "bolus": 30}, "no unit"),
    ]:
        with pytest.raises(heatspec.InputError, match=message):
            troubled.step(time, row)
    last, expected = (each.step(4, {"surface": None, "bolus": 28}) for each in (troubled, clean))
    np.testing.assert_allclose(last.temperature, expected.temperature, rtol=0, atol=1e-11)
    assert last.values[PERFUSION] == pytest.approx(expected.values[PERFUSION])


def test_a_logged_power_just_below_zero_is_none_as_in_a_run(tmp_path, columns):
    columns["forward"] = np.where(TIMES < 300, -5.0, 1000.0)
    file = write(tmp_path / "run.csv", TIMES, columns, {"forward": "W/m^2"})
    source = {"type": "surface_flux", "irradiance": {"measured": "forward"}}
    spec = heatspec.load(cooled(file, sources=[source], plugins={"observer": OBSERVER}))
    found = streamed(spec, TIMES, columns)
    np.testing.assert_allclose(found, heatspec.run(spec).probes.sel(probe="needle"), rtol=0, atol=1e-9)
    np.testing.assert_array_equal(found, streamed(spec, TIMES, columns | {"forward": columns["forward"].clip(0)}))
    with pytest.raises(heatspec.InputError, match="must not be negative"):
        heatspec.Stream(spec).step(0, {"surface": 34, "bolus": 34, "forward": -999})
