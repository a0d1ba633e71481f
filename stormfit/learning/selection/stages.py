"""Which candidates are tried, and in what order. Each stage starts from the best of the stages before it."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import Any

from stormfit.learning.features.matrix import FeatureConfig
from stormfit.learning.methods.registry import METHODS
from stormfit.learning.model import ModelCandidate
from stormfit.learning.result import InputEffect
from stormfit.learning.selection.screening import input_effects, useless_columns
from stormfit.learning.selection.search import CandidateSearch, ValidatedCandidate
from stormfit.learning.spec import USUAL_LAGS, MethodOptions, TrainingSpec

Choices = Mapping[str, Sequence[Any]]
NEARLY_AS_GOOD = 1.02
"""Fewer lags are preferred while their squared error is within this factor of the best."""


class StagedSelection:
    """A coordinate search over the settings: each stage varies one group of them, and keeps the best."""

    def __init__(self, search: CandidateSearch, spec: TrainingSpec) -> None:
        self.search, self.spec = search, spec
        self.effects: list[InputEffect] = []
        self.useless: tuple[str, ...] = ()
        lags = sorted(search.training_data.lags, key=lambda count: abs(count - USUAL_LAGS))
        soils = ["bucket", "index", "none"]
        tries_stores = spec.method.name == "auto" and spec.strategy == "direct"
        self.choices: Choices = {
            "lags": lags,
            "memory": [True, False] if spec.memory is None else [spec.memory],
            "transform": [spec.transform] if spec.transform else ["none", "sqrt"],
            "residual": [True, False] if spec.residual is None else [spec.residual],
            "stores": soils if spec.stores else [None, *soils] if spec.stores is None and tries_stores else [None],
        }
        self.usual = FeatureConfig(**{name: values[0] for name, values in self.choices.items()})

    def run(self) -> None:
        if self.spec.method.name == "auto":
            self._automatic()
        else:
            self._named(self.spec.method)

    def _named(self, asked: MethodOptions) -> None:
        """One group of settings at a time. The method's own come twice, since the best inputs shift them."""
        method = METHODS[asked.name]
        own = [{name: values} for name, values in method.choices.items() if getattr(asked, name) is None]
        inputs = [self._choices("stores", "transform", "residual"), self._choices("memory"), self._choices("lags")]
        best, groups = (
            ModelCandidate(options=method.completed(asked), features=self.usual),
            [inputs[0], *own, *inputs[1:], *own],
        )
        for done, group in enumerate(groups):
            self.search.begin(f"choosing {', '.join(group)}", 0.9 * (done + 1) / len(groups))
            best = self._best(_varied(best, group))

    def _automatic(self) -> None:
        search = self.search
        search.begin("choosing lags", 0.05)
        linear = search.attempt(_varied(_default("dynamic_regression", self.usual), self._choices("lags", "memory")))
        least = min(each.mse for each in linear)
        good = [each for each in linear if each.mse <= NEARLY_AS_GOOD * least]
        features = min(good, key=lambda each: (each.candidate.features.lags, each.mse)).candidate.features
        # Many lags dilute a distance, so the kernels start with few.
        short = self.usual.model_copy(update={"stores": None})

        search.begin("testing the inputs", 0.15)
        self.effects = input_effects(search, short)
        self.useless = useless_columns(search, self.effects)
        features, short = (each.model_copy(update={"left_out": self.useless}) for each in (features, short))

        search.begin("fitting stores and linear models", 0.4)
        forms, penalties = self._choices("stores", "transform"), METHODS["dynamic_regression"].choices
        lines = search.attempt(_varied(_default("dynamic_regression", features), forms))
        lines = [*_leaders(lines, 2), *_leaders((each for each in lines if each.candidate.is_simple), 2)]
        search.attempt(each for tried in lines for each in _varied(tried.candidate, penalties))

        search.begin("fitting kernels", 0.55)
        ranked = _leaders(search.attempt(_varied(_default("kernel_ridge", short), forms)))
        # Models on different stores err differently, which is what an average gains from.
        kernels = [
            ranked[0],
            *[each for each in ranked if each.candidate.features.stores != ranked[0].candidate.features.stores][:1],
        ]

        search.begin("trying the other methods", 0.75)
        others = [_default(name, kernels[0].candidate.features) for name, each in METHODS.items() if not each.has_line]
        best_other = _leaders(
            search.attempt(each for other in others for each in _varied(other, _kernels_of(other))), 1
        )

        leaders = [each.candidate for each in (*kernels, *best_other)]
        for turn in range(3):
            search.begin("refining the leaders", 0.8 + 0.04 * turn)
            rounds = [_varied(each, self._refinement(each, turn)) for each in leaders]
            search.attempt(each for candidates in rounds for each in candidates)
            leaders = [self._best(candidates) for candidates in rounds]
        search.begin("refining the leaders", 0.92)
        search.attempt(_varied(leaders[-1], forms))

    def _refinement(self, candidate: ModelCandidate, turn: int) -> Choices:
        own = [{name: values} for name, values in METHODS[candidate.options.name].choices.items() if name != "kernel"]
        turns: list[Choices] = [*own[:2], {"lags": self.choices["lags"][:5]}]
        return turns[min(turn, len(turns) - 1)]

    def _choices(self, *names: str) -> Choices:
        return {name: self.choices[name] for name in names}

    def _best(self, candidates: list[ModelCandidate]) -> ModelCandidate:
        return min(self.search.attempt(candidates), key=lambda each: each.mse).candidate


def _default(name: str, features: FeatureConfig) -> ModelCandidate:
    return ModelCandidate(options=METHODS[name].completed(METHODS[name].options()), features=features)


def _kernels_of(candidate: ModelCandidate) -> Choices:
    return {name: values for name, values in METHODS[candidate.options.name].choices.items() if name == "kernel"}


def _leaders(tried: Iterable[ValidatedCandidate], count: int | None = None) -> list[ValidatedCandidate]:
    return sorted(tried, key=lambda each: each.mse)[:count]


def _varied(candidate: ModelCandidate, choices: Choices) -> list[ModelCandidate]:
    """The candidate itself, and every combination of the choices, which may be of its options or of its features."""
    varied = [candidate]
    for values in product(*choices.values()):
        changes = dict(zip(choices, values, strict=True))
        inputs = {name: changes.pop(name) for name in choices if name in FeatureConfig.model_fields}
        options, features = candidate.options.model_copy(update=changes), candidate.features.model_copy(update=inputs)
        varied.append(ModelCandidate(options=options, features=features))
    return varied
