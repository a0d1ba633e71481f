"""The methods by name. A new one is a file with `fit`, `predict` and `CHOICES`, its options, and a line here."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

from stormfit.arrays import Floats
from stormfit.learning import spec
from stormfit.learning.methods import bpnn, clustered_rbf, dynamic_regression, grnn, kernel_ridge, rbf, svr
from stormfit.learning.methods.common import Weights


@dataclass(frozen=True)
class RegisteredMethod:
    module: ModuleType
    options: Callable[[], spec.MethodOptions]
    most_rows: int
    """More training rows than this are sampled."""
    cost: float
    """Roughly the microseconds that a row takes to predict. A constant, so that no result depends on a clock."""
    has_line: bool = False
    """Whether it holds a linear model of its own."""

    @property
    def choices(self) -> Mapping[str, Sequence[Any]]:
        """Values to try for each option that the user leaves out, the likeliest first."""
        choices: Mapping[str, Sequence[Any]] = self.module.CHOICES
        return choices

    def completed(self, options: spec.MethodOptions) -> spec.MethodOptions:
        unset = {name: values[0] for name, values in self.choices.items() if getattr(options, name) is None}
        return options.model_copy(update=unset)

    def fit(self, inputs: Floats, target: Floats, options: spec.MethodOptions, random: np.random.Generator) -> Weights:
        weights: Weights = self.module.fit(inputs, target, options, random)
        return weights

    def predict(self, weights: Weights, inputs: Floats, options: spec.MethodOptions) -> Floats:
        predicted: Floats = self.module.predict(weights, inputs, options)
        return predicted


METHODS = {
    "dynamic_regression": RegisteredMethod(
        dynamic_regression, spec.DynamicRegressionLearner, 50_000, 0.5, has_line=True
    ),
    "kernel_ridge": RegisteredMethod(kernel_ridge, spec.KernelRidgeLearner, 12_000, 5, has_line=True),
    "svr": RegisteredMethod(svr, spec.SvrLearner, 3000, 12),
    "grnn": RegisteredMethod(grnn, spec.GrnnLearner, 3000, 40),
    "bpnn": RegisteredMethod(bpnn, spec.BpnnLearner, 20_000, 1),
    "rbf": RegisteredMethod(rbf, spec.RbfLearner, 8000, 1),
    "clustered_rbf": RegisteredMethod(clustered_rbf, spec.ClusteredRbfLearner, 8000, 1),
}
