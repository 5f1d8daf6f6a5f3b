"""What the user asks of each kind of solver."""

from dataclasses import dataclass
from typing import Literal

ROUGH_TOLERANCE = 1e-3  # the default where that of FdSettings would take many seconds
_FINEST = 1e-11  # the least tolerance that rounding lets a solve meet


@dataclass(frozen=True)
class FdSettings:
    tolerance: float = 1e-6

    def closer(self, reached: float | None, excess: float) -> "FdSettings":
        """After a solve that `reached` this error and left a figure `excess` times further off than it may be."""
        return FdSettings(max(min(reached or self.tolerance, self.tolerance) / excess, _FINEST))


@dataclass(frozen=True)
class PinnSettings:
    """None leaves the choice to the recipe."""

    tolerance: float = 1e-3
    time_limit: float = 120.0
    seed: int = 0
    device: Literal["auto", "cpu", "cuda"] = "auto"
    recipe: Literal["tuned", "deepxde", "classic"] = "tuned"
    activations: str | tuple[str, ...] = "tanh"  # one of ACTIVATIONS, "hybrid", or one name per hidden layer
    width: int | None = None
    depth: int | None = None
    splits_sources: bool = False  # train their part apart from the rest, since a study will scale it
    # These four belong to the deepxde recipe.
    adam_steps: int = 2000
    lbfgs_steps: int = 3000
    learning_rate: float = 1e-3
    training_points: int = 512
    # The rest belongs to the classic recipe.
    data_weight: float = 21.0
    pde_weight: float = 1.0
    pde_points: int = 25_000
    initial_points: int = 125
    boundary_points: int = 175
    sampling: Literal["lhs", "table"] = "lhs"
    output_scale: float | None = None  # in K
    iterations: int = 50_000
    boundary_data: Literal["spec", "reference"] = "spec"
    stated: tuple[str, ...] = ()  # the keys of `pinn` that the spec gives

    def activation_stack(self, default_depth: int) -> tuple[str, ...]:
        """One name per hidden layer."""
        if not isinstance(self.activations, str):
            return self.activations
        depth = self.depth or default_depth
        return ("tanh",) * (depth - 1) + ("elu",) if self.activations == "hybrid" else (self.activations,) * depth


# The keys of `pinn` that one recipe alone reads. Every recipe reads the others.
RECIPE_KEYS = {
    "classic": ("loss_weights", "points", "sampling", "output_scale", "iterations", "boundary_data"),
    "deepxde": ("training",),
}
# ReLU is absent: its second derivative is zero, so it cannot express conduction.
ACTIVATIONS = ("tanh", "elu", "sigmoid", "sin", "silu", "swish", "gelu", "softplus")
