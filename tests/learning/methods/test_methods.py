"""The contract that every method keeps, and each method against something outside our code."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.svm import SVR

from stormfit.learning.methods import bpnn, clustered_rbf
from stormfit.learning.methods.registry import METHODS
from stormfit.learning.spec import MethodName

INPUTS = np.random.default_rng(0).normal(size=(300, 3))
QUERIES = np.random.default_rng(1).normal(size=(100, 3)).clip(-2, 2)
QUICK = {"bpnn": {"epochs": 60}, "grnn": {"smoothing": 0.4}}


def truth(inputs):
    return inputs[:, 0] - 0.5 * inputs[:, 1] + 0.4 * np.sin(2 * inputs[:, 2])


def fitted(name, inputs=INPUTS, target=None, **options):
    method = METHODS[name]
    options = method.completed(method.options(**QUICK.get(name, {}) | options))
    weights = method.fit(inputs, truth(inputs) if target is None else target, options, np.random.default_rng(0))
    return weights, lambda queries: method.predict(weights, queries, options)


def test_every_name_in_the_spec_is_registered():
    assert set(MethodName.__args__) == {"auto", *METHODS}


@pytest.mark.parametrize("name", METHODS)
class TestContract:
    def test_learns_a_smooth_function(self, name):
        errors = fitted(name)[1](QUERIES) - truth(QUERIES)
        assert np.mean(errors**2) < 0.1 * truth(QUERIES).var()

    def test_repeats_itself_in_plain_arrays(self, name):
        first, second = fitted(name)[0], fitted(name)[0]
        assert all(each.dtype == float and np.array_equal(each, second[key]) for key, each in first.items())

    def test_rows_are_predicted_independently(self, name):
        predict = fitted(name)[1]
        assert predict(QUERIES[7:8]) == pytest.approx(predict(QUERIES)[7], abs=1e-8)
        assert np.isfinite(predict(QUERIES * 1e4)).all()

    def test_copes_with_few_equal_rows(self, name):
        assert fitted(name, np.zeros((6, 2)), np.zeros(6))[1](np.zeros((1, 2))) == pytest.approx(0, abs=0.02)

    def test_choices_are_valid_options(self, name):
        method = METHODS[name]
        for option, values in method.choices.items():
            assert getattr(method.options(), option) is None
            assert [getattr(method.options(**{option: each}), option) for each in values] == list(values)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"kernel": "rbf"}, {"kernel": "rbf"}),
        ({"kernel": "linear"}, {"kernel": "linear"}),
        ({"kernel": "polynomial", "degree": 3}, {"kernel": "poly", "degree": 3, "coef0": 1}),
        ({"kernel": "sigmoid", "offset": -0.5}, {"kernel": "sigmoid", "coef0": -0.5}),
    ],
)
def test_svr_agrees_with_scikit_learn(ours, theirs):
    expected = SVR(C=2, epsilon=0.01, gamma=0.1, **theirs).fit(INPUTS[:60], truth(INPUTS[:60])).predict(QUERIES)
    assert fitted("svr", INPUTS[:60], c=2, gamma=0.1, **ours)[1](QUERIES) == pytest.approx(expected, abs=1e-8)


def test_svr_gives_the_flattest_line_inside_the_tube():
    # Through (-1, -1) and (1, 1), give or take 0.25, the flattest line has the slope 0.75.
    predict = fitted("svr", np.array([[-1.0], [1.0]]), np.array([-1.0, 1.0]), kernel="linear", epsilon=0.25)[1]
    assert predict(np.array([[2.0]])) == pytest.approx(1.5)


def test_an_svr_kernel_that_overflows_is_a_floating_point_error():
    with pytest.raises(FloatingPointError):
        fitted("svr", INPUTS[:20] * 1e6, kernel="polynomial", degree=5, gamma=100)


def test_dynamic_regression_agrees_with_scikit_learn():
    expected = Ridge(alpha=0.1 * len(INPUTS)).fit(INPUTS + 5, truth(INPUTS)).predict(QUERIES)
    assert fitted("dynamic_regression", INPUTS + 5, truth(INPUTS), penalty=0.1)[1](QUERIES) == pytest.approx(expected)


def test_kernel_ridge_follows_its_line_far_outside_the_training_range():
    far = np.array([[15.0, 0, 0]])
    assert fitted("kernel_ridge")[1](far) == pytest.approx(15, rel=0.25)
    assert fitted("grnn")[1](far) <= truth(INPUTS).max()


def test_back_propagation_agrees_with_finite_differences():
    weights = fitted("bpnn", networks=1, hidden=3, epochs=1)[0]
    inputs, target = INPUTS[None, :20], truth(INPUTS)[None, :20]

    def loss():
        hidden = 1 / (1 + np.exp(-(inputs @ weights["hidden"] + weights["hidden_bias"])))
        errors = (hidden @ weights["output"] + weights["output_bias"])[..., 0] - target
        return (np.mean(errors**2) + 0.1 * (np.sum(weights["hidden"] ** 2) + np.sum(weights["output"] ** 2))) / 2

    for name, slopes in bpnn.gradient(weights, inputs, target, 0.1).items():
        before = loss()
        weights[name].flat[0] += 1e-7
        assert (loss() - before) / 1e-7 == pytest.approx(slopes.flat[0], abs=1e-5)


def test_momentum_speeds_up_learning():
    errors = [np.std(fitted("bpnn", epochs=10, momentum=each)[1](QUERIES) - truth(QUERIES)) for each in (0, 0.9)]
    assert errors[1] < 0.7 * errors[0]


def test_rbf_stops_at_the_first_neuron_that_meets_the_goal():
    weights, predict = fitted("rbf", goal=0.02, max_neurons=100, spread=0.4)
    one_fewer = fitted("rbf", goal=0, max_neurons=len(weights["gains"]) - 1, spread=0.4)[1]
    left = [np.mean((each(INPUTS) - truth(INPUTS)) ** 2) / truth(INPUTS).var() for each in (predict, one_fewer)]
    assert left[0] <= 0.02 < left[1]


def test_an_rbf_neuron_gives_a_half_at_its_spread():
    inputs = np.linspace(0, 1, 21)[:, None]
    weights, _ = fitted("rbf", inputs, 3 * 0.5 ** ((inputs[:, 0] - 0.5) / 0.2) ** 2, spread=0.2)
    assert weights["centres"].tolist() == [[0.5]]
    assert weights["gains"] == pytest.approx([3], rel=1e-4)


def test_clusters_come_from_the_inputs_alone():
    side = np.arange(300) % 2
    inputs = INPUTS + 20 * side[:, None]
    first, second = (
        fitted("clustered_rbf", inputs, each, clusters=2)[0] for each in (truth(INPUTS), INPUTS[:, 2] * 99)
    )
    assert np.array_equal(first["centroids"], second["centroids"])
    assert abs(np.corrcoef(clustered_rbf.clusters_of(first, inputs), side)[0, 1]) == pytest.approx(1)
