"""The time stepper against manufactured solutions."""

import numpy as np
import pytest
from fd_specs import BLOOD, RHO, C, K, change_error, convective, field_error, fixed, flux, formula, layer, skin, spec

import heatspec
from heatspec.compiler import compile_spec
from heatspec.model.solution import silent
from heatspec_backends.fd.space import Space
from heatspec_backends.fd.stages import Condensed
from heatspec_backends.fd.stepper import solve_stepped

DEPTH, WAVE = 0.004, 700.0
RISE = f"(20*sin(t/8)*cos({WAVE}*x))"


def exact(x, t):
    return 37 + 20 * np.sin(t / 8) * np.cos(WAVE * x)


def manufactured():
    """Conductivity, specific heat and perfusion all vary, and the deep end radiates."""
    k, c, w = f"{K}*(1 + 0.02*{RISE})", f"{C}*(1 + 0.01*{RISE})", f"0.01*exp({RISE}/15)"
    slope = f"(-20*{WAVE}*sin(t/8)*sin({WAVE}*x))"
    heat = f"{RHO}*{c}*2.5*cos(t/8)*cos({WAVE}*x) - {K}*0.02*{slope}**2 + {k}*{WAVE}**2*{RISE} + {BLOOD}*{w}*{RISE}"
    tissue = layer(
        DEPTH,
        k=formula(f"{K}*(1 + 0.02*(T_C - 37))", "W/(m K)"),
        specific_heat=formula(f"{C}*(1 + 0.01*(T_C - 37))", "J/(kg K)"),
        perfusion=formula("0.01*exp((T_C - 37)/15)", "1/s"),
    )
    ambient = f"((310.15 + {RISE})**4 + {k}*{slope}/(0.9*5.670374419e-8))**0.25".replace("*x)", f"*{DEPTH})")
    deep = {"type": "convective", "h": "0 W/(m^2 K)", "emissivity": 0.9, "ambient": formula(ambient, "K")}
    source = {"type": "volumetric", "power_density": formula(heat, "W/m^3")}
    return spec([tissue], 1.2, fixed(formula("37 + 20*sin(t/8)", "degC")), deep, sources=[source])


@pytest.mark.parametrize("tolerance", [1e-3, 1e-6, 1e-9])
def test_manufactured_solution_meets_the_tolerance(tolerance):
    result = heatspec.run(manufactured() | {"fd": {"tolerance": tolerance}})
    assert result.summary["method"] == "stepped"
    assert field_error(result, exact) <= result.summary["error"] <= tolerance


@pytest.mark.parametrize("degree", [2, 3, 4])
def test_order_in_space_is_one_above_the_degree(degree):
    problem, x = compile_spec(heatspec.load(manufactured())), np.linspace(0, DEPTH, 301)

    def error(blocks):
        space = Space(problem, np.linspace(0, DEPTH, blocks + 1), None, degree)
        found = solve_stepped(space, 1e-12, silent).temperature(x, problem.times)
        return change_error(found, exact(x, problem.times[:, None]))

    assert np.log2(error(12) / error(24)) == pytest.approx(degree + 1, abs=0.5)


def test_stepper_agrees_with_the_modes():
    linear = skin(surface=convective(200, 10), deep=fixed(30))
    nearly = skin(surface=convective(200, 10, emissivity=1e-12), deep=fixed(30))
    modal, stepped = heatspec.run(linear), heatspec.run(nearly)
    assert (modal.summary["method"], stepped.summary["method"]) == ("modal", "stepped")
    assert change_error(stepped.samples.field, modal.samples.field) < 1e-6


@pytest.mark.parametrize("beam", [None, {"profile": "gaussian", "radius": "1 mm", "level": "1/e"}])
def test_modes_and_steps_superpose_under_a_curved_boundary(beam, tmp_path):
    surface = {"type": "convective", "h": "900 W/(m^2 K)", "ambient": formula("30 + 9*sin(7*t)", "degC")}
    train = {"duration": "0.4 s"} if beam else {"duration": "50 ms", "period": "0.3 s", "count": 3}
    common = {
        "beam": beam,
        "initial": "steady",
        "threshold": None if beam else {"probe": "basal", "temperature": "50 degC"},
    }
    both = heatspec.run(skin(3e5, train, surface=surface, deep=fixed(37), **common))
    stepped = heatspec.run(skin(3e5, train, surface=surface | {"emissivity": 1e-12}, deep=fixed(37), **common))
    assert both.summary["method"] == "superposed"
    assert change_error(both.samples.field, stepped.samples.field) < 1e-6
    assert both.summary["probes"]["basal"] == pytest.approx(stepped.summary["probes"]["basal"], rel=1e-4)
    if not beam:
        assert both.summary["threshold"]["scale"] == pytest.approx(stepped.summary["threshold"]["scale"], rel=1e-6)
    stored = heatspec.load_result(both.save(tmp_path / "result", report=False))
    rounding = 1e-9 if beam else 1e-12  # a beam's modes are stored rounded, to keep the folder small
    point = [3e-5], [0.123], 2e-4
    assert stored.temperature(*point) == pytest.approx(both.temperature(*point), abs=rounding)


def test_a_nonlinear_steady_start_stays_where_it_is():
    kinked = {"points": [["20 degC", "0.3 W/(m K)"], ["31 degC", "0.45 W/(m K)"], ["90 degC", "0.5 W/(m K)"]]}
    result = heatspec.run(spec([layer(0.02, k=kinked)], 100.0, convective(80, 10), fixed(37), "steady"))
    assert result.summary["status"] == "converged"
    assert np.abs(result.samples.field - result.samples.field[0]).max() < 1e-8


def test_enthalpy_is_conserved_when_specific_heat_varies():
    tissue = layer(1e-3, specific_heat={"points": [["37 degC", "3000 J/(kg K)"], ["137 degC", "9000 J/(kg K)"]]})
    result = heatspec.run(spec([tissue], 100.0, sources=[flux(3e4, schedule={"duration": "2 s"})]))
    rise = result.samples.field[-1] - 37
    assert RHO * 1e-3 * (3000 * rise + 30 * rise**2) == pytest.approx(6e4, rel=1e-6)


def test_a_property_that_turns_negative_stops_the_solve():
    tissue = layer(5e-3, k=formula("0.5 - 0.02*(T_C - 37)", "W/(m K)"))
    heat = {"type": "volumetric", "power_density": "2e7 W/m^3"}
    with pytest.raises(heatspec.UnphysicalError, match=r"t = (5|4\.99\d*) s.*conductivity.*'slab'.* 62(\.\d*)? degC"):
        heatspec.run(spec([tissue], 10.0, sources=[heat]))


def test_perfusion_that_shuts_off_gives_an_honest_answer():
    shutting = {"points": [["37 degC", "0.01 1/s"], ["50 degC", "0 1/s"]], "interpolation": "step"}
    problem = spec([layer(0.01, perfusion=shutting)], 60.0, sources=[flux(4e3)])
    rough, close = (heatspec.run(problem | {"fd": {"tolerance": each}}) for each in (1e-3, 1e-5))
    assert change_error(rough.samples.field, close.samples.field) < 3 * rough.summary["error"] < 3e-3


@pytest.mark.parametrize("ends", [(fixed(37), convective(50, 20)), (convective(500, 20), fixed(37))])
def test_a_step_under_a_beam_solves_the_whole_system_where_properties_are_even(ends):
    layers = [
        layer(1e-4, "top", 0.2, absorption="5 1/cm"),
        layer(2e-3, "rest", absorption="5 1/cm", perfusion="0.01 1/s", contact_resistance="1e-4 m^2 K/W"),
    ]
    source = {"type": "beer_lambert", "power": "1 W", "beam": {"profile": "flat_top", "radius": "1 mm"}}
    problem = compile_spec(heatspec.load(spec(layers, 1.0, *ends, sources=[source])))
    space = Space(problem, np.array([0, 2e-5, 1e-4, 3e-4, 2.1e-3]), np.array([0, 1e-3, 3e-3]), 6)
    balance, start, shifts = space.balance, space.initial, np.array([3 + 2j, 500 + 40j])
    heat = np.random.default_rng(0).normal(size=(2, space.columns, space.grid.size)) + 0j
    fixed_nodes = [node for node, _ in balance.fixed]
    heat[..., fixed_nodes] = 0.0

    u = Condensed(space, shifts, start, 0.0).solve(heat)
    lost = balance.net(0 * start, 0.0) - balance.net(u.real, 0.0)
    lost = lost + 1j * (balance.net(0 * start, 0.0) - balance.net(u.imag, 0.0))
    sideways = space.radial.modes.squares[:, None] * balance.lateral_conductance(start)
    taken = lost + (shifts[:, None, None] * balance.capacity(start) + sideways) * u
    assert np.abs(np.delete(taken - heat, fixed_nodes, axis=-1)).max() < 1e-8
    assert not u[..., fixed_nodes].any()
