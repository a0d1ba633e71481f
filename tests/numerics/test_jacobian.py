"""Jacobians in blocks, against the dense matrix."""

import numpy as np
import pytest

from stormfit.numerics.jacobian import Jacobian, JacobianBlock


@pytest.mark.parametrize("rank", [0, 1, 9])
def test_it_acts_as_the_dense_matrix_does(rank):
    random, dense, blocks = np.random.default_rng(rank), np.zeros((6, 30)), []
    for span, axes in ((slice(0, 10), [4, 0]), (slice(10, 14), []), (slice(14, 30), [1, 4, 5])):
        dense[axes, span] = rows = random.normal(size=(len(axes), span.stop - span.start)).astype(np.float32)
        blocks.append(JacobianBlock(span, np.array(axes, int), rows))
    left, right = random.normal(size=(6, rank)), random.normal(size=(rank, 30))
    jacobian, dense = Jacobian.of_blocks(blocks, 6).plus(left, right), dense + left @ right
    step, vector = random.normal(size=6), random.normal(size=30)
    products = [rows @ vector[block.span] for rows, block in zip(jacobian.factors(), blocks, strict=True)]
    assert np.hstack(list(jacobian.dense_blocks())) == pytest.approx(dense)
    assert jacobian.along(step) == pytest.approx(step @ dense)
    assert jacobian.summed(rows @ rows.T for rows in jacobian.factors()) == pytest.approx(dense @ dense.T)
    assert jacobian.summed_vectors(products) == pytest.approx(dense @ vector)
