"""k-means on the inputs, and an RBF network for each cluster. The flow to be predicted never decides a cluster."""

import numpy as np

from stormfit.arrays import Floats, Ints
from stormfit.learning.methods import rbf
from stormfit.learning.methods.common import Weights, squared_distances
from stormfit.learning.spec import ClusteredRbfLearner

CHOICES = {**rbf.CHOICES, "clusters": (4, 2, 3, 6)}


def fit(inputs: Floats, target: Floats, options: ClusteredRbfLearner, random: np.random.Generator) -> Weights:
    from sklearn.cluster import KMeans

    assert options.clusters
    scale = rbf.scale_of(inputs)
    count = min(options.clusters, len(np.unique(inputs, axis=0)))
    found = KMeans(count, n_init=3, random_state=int(random.integers(2**31))).fit(inputs * scale)
    weights: Weights = {"scale": scale, "centroids": found.cluster_centers_}
    weights["centroids"] = found.cluster_centers_[np.unique(clusters_of(weights, inputs))]
    clusters = clusters_of(weights, inputs)
    for cluster in range(len(weights["centroids"])):
        own = rbf.grow(inputs[clusters == cluster], target[clusters == cluster], scale, options, random)
        weights |= {f"{cluster}.{name}": each for name, each in own.items()}
    return weights


def predict(weights: Weights, inputs: Floats, options: ClusteredRbfLearner) -> Floats:
    predicted, clusters = np.empty(len(inputs)), clusters_of(weights, inputs)
    for cluster in np.unique(clusters):
        predicted[clusters == cluster] = rbf.predict(network(weights, cluster), inputs[clusters == cluster], options)
    return predicted


def clusters_of(weights: Weights, inputs: Floats) -> Ints:
    nearest: Ints = squared_distances(inputs * weights["scale"], weights["centroids"]).argmin(axis=1)
    return nearest


def network(weights: Weights, cluster: int) -> Weights:
    prefix = f"{cluster}."
    return {name.removeprefix(prefix): each for name, each in weights.items() if name.startswith(prefix)}
