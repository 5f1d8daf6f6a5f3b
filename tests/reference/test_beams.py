"""Beams against the closed forms for a half-space, and against the other paths."""

import numpy as np
import pytest
from fd_specs import ALPHA, HENRIQUES, RHO, C, K, change_error, convective, flux, formula, layer, skin, spec
from scipy.special import erfc

import heatspec
from heatspec.model.beams import FlatTop, Gaussian, Ring

RADIUS = 5e-4
GAUSSIAN = {"profile": "gaussian", "radius": f"{RADIUS} m", "level": "1/e"}
FLAT_TOP = {"profile": "flat_top", "radius": f"{RADIUS} m"}


def centre(beam, tissue=None, irradiance=2e4):
    result = heatspec.run(
        spec([tissue or layer(0.02)], 4.0, sources=[flux(irradiance, beam=beam)], probes={"centre": "0 mm"})
    )
    assert result.summary["status"] == "converged"
    return result.samples.times, result.samples.probes[:, 0] - 37


def gaussian_centre(t, irradiance=2e4):
    return irradiance * RADIUS / (K * np.sqrt(np.pi)) * np.arctan(2 * np.sqrt(ALPHA * t) / RADIUS)


def test_gaussian_on_a_half_space():
    t, rise = centre(GAUSSIAN)
    assert change_error(rise, gaussian_centre(t)) < 1e-6


def test_flat_top_on_a_half_space():
    t, rise = centre(FLAT_TOP)
    reach = 2 * np.sqrt(ALPHA * t[1:])
    z = RADIUS / reach
    exact = 2e4 * reach / K * ((1 - np.exp(-(z**2))) / np.sqrt(np.pi) + z * erfc(z))
    assert change_error(rise, np.append(0, exact)) < 1e-6


def test_nonlinear_beam_by_kirchhoffs_transform():
    """Where k and c vary alike, the integral of k over temperature obeys the linear equation."""
    tissue = layer(
        0.02,
        k=formula(f"{K}*(1 + 0.02*(T_C - 37))", "W/(m K)"),
        specific_heat=formula(f"{C}*(1 + 0.02*(T_C - 37))", "J/(kg K)"),
    )
    t, rise = centre(GAUSSIAN, tissue)
    assert change_error(rise + 0.01 * rise**2, gaussian_centre(t)) < 1e-6


@pytest.mark.parametrize("profile", [GAUSSIAN, FLAT_TOP])
def test_a_very_wide_beam_is_one_dimensional(profile):
    surface = convective(50, 20)
    wide = heatspec.run(skin(surface=surface, beam=profile | {"radius": "3 m"}))
    assert change_error(wide.samples.probes, heatspec.run(skin(surface=surface)).samples.probes) < 1e-6


def test_a_beam_leaves_its_energy_in_the_tissue():
    result = heatspec.run(spec([layer(2e-4)], 3.0, sources=[flux(1e4, beam=FLAT_TOP, schedule={"duration": "1 s"})]))
    r = np.linspace(0, 8e-3, 4001)
    rise = result.temperature([1e-4], [3.0], r)[0, 0] - 37
    assert RHO * C * 2e-4 * np.trapezoid(2 * np.pi * r * rise, r) == pytest.approx(1e4 * np.pi * RADIUS**2, rel=1e-5)


@pytest.mark.parametrize("beam", [Gaussian(2e-4), FlatTop(2e-4)])
def test_a_ring_keeps_the_beams_power_and_has_its_spectrum(beam):
    from scipy.special import j0

    ring, kappa = Ring(beam, 1e-4, 3e-4), np.array([0.0, 4e3, 2e4])
    r = np.linspace(0, ring.extent, 20001)
    transform = np.trapezoid(ring(r) * j0(kappa[:, None] * r) * r, r)
    assert transform == pytest.approx(ring.spectrum(kappa), abs=1e-6 * beam.area)
    assert 2 * np.pi * transform[0] == pytest.approx(beam.area, rel=1e-6)


def test_the_lesion_ends_where_the_damage_is_one():
    problem = skin(4e5, beam=GAUSSIAN, damage=HENRIQUES)
    lesion = heatspec.run(problem).summary["lesion"]
    rim = {f"p{um}": {"depth": f"{um} um", "radius": f"{lesion['radius_m']} m"} for um in range(0, 60, 2)}
    probes = heatspec.run(problem | {"probes": rim | {"bottom": f"{lesion['depth_m']} m"}}).summary["probes"]
    assert probes.pop("bottom")["damage"] == pytest.approx(1, rel=1e-4)
    assert max(probe["damage"] for probe in probes.values()) == pytest.approx(1, rel=2e-3)


def test_layers_of_one_diffusivity_give_what_nearly_equal_ones_do():
    """Their radial modes share one decomposition in depth, which any difference between the layers rules out."""

    def probes(conductivity):
        layers = [layer(0.001, name="upper"), layer(0.01, name="lower") | {"conductivity": f"{conductivity} W/(m K)"}]
        places = {"centre": "0 mm", "aside": {"depth": "1.2 mm", "radius": "0.8 mm"}}
        source = flux(2e4, beam=FLAT_TOP, schedule={"duration": "0.1 s", "period": "0.5 s", "count": 4})
        return heatspec.run(spec(layers, 4.0, sources=[source], probes=places)).samples.probes - 37

    assert change_error(probes(K), probes(K * (1 + 1e-9))) < 1e-6


def test_a_probe_that_the_heat_hardly_reaches_does_not_make_a_run_inaccurate():
    source, aside = flux(1e5, beam=FLAT_TOP), {"p": {"depth": "0 mm", "radius": "1.7 mm"}}
    result = heatspec.run(spec([layer(0.02)], 0.2, sources=[source], probes=aside))
    assert result.summary["status"] == "converged"
    assert abs(result.summary["probes"]["p"]["peak_degC"] - 37) < 1e-5
