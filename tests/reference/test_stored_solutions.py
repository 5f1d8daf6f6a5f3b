"""Patterns, averaged trains and curved layers that a release stored must go on opening."""

import runpy
from pathlib import Path

import numpy as np
import pytest

import heatspec
from heatspec_backends.fd.compact import compacted, expanded

SAMPLES = Path(__file__).parent / "samples"
MAKE = runpy.run_path(str(SAMPLES / "make.py"))


@pytest.mark.parametrize("name", MAKE["SPECS"])
def test_a_sample_opens_with_the_same_temperatures(name):
    folder = SAMPLES / f"format2_{name}"
    found = heatspec.load_result(folder).temperature(**MAKE["BETWEEN"]).ravel()
    assert found == pytest.approx(np.loadtxt(folder / "between.txt"), abs=1e-5)


@pytest.mark.parametrize("rank", [30, 1100])
def test_a_large_array_is_stored_to_its_step_whatever_its_rank(rank):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(1100, rank)) @ rng.normal(size=(rank, 1200)) / np.sqrt(rank)
    state = compacted("a", values, (0,), 1e-6)
    assert len(state["a.basis0"]) == rank
    assert np.abs(expanded("a", state) - values).max() < 2e-6
