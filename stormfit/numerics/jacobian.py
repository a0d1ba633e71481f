"""Derivatives of many readings by many parameters, where each stretch of readings depends on few of them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from stormfit.arrays import Floats, Ints, Singles


class JacobianBlock(NamedTuple):
    """The derivatives of one gauge's readings."""

    span: slice
    axes: Ints
    """The parameters that move them."""
    rows: Singles
    """By those parameters and reading."""


@dataclass(frozen=True)
class Jacobian:
    """J = B + U V, by parameter and reading: a block B for each gauge, and a term of low rank.

    The second holds corrections, which may tie any parameter to any gauge. J itself is never formed, so memory and
    time grow with the blocks' size and not with parameters × readings.
    """

    blocks: Sequence[JacobianBlock]
    """In order, and covering all readings."""
    left: Floats
    """U, by parameter and term."""
    right: Sequence[Floats] = ()
    """V: each term's readings."""

    @classmethod
    def of_blocks(cls, blocks: Sequence[JacobianBlock], parameters: int) -> Self:
        return cls(blocks, np.zeros((parameters, 0)))

    def plus(self, left: Floats, right: Iterable[Floats]) -> Self:
        """J + left @ right."""
        return replace(self, left=np.column_stack([self.left, left]), right=(*self.right, *right))

    def along(self, step: Floats) -> Floats:
        """step @ J."""
        change = np.concatenate([step[block.axes] @ block.rows for block in self.blocks])
        for weight, row in zip(step @ self.left, self.right, strict=True):
            change += weight * row
        return change

    def dense_blocks(self) -> Iterator[Floats]:
        """J for one gauge after another."""
        for block in self.blocks:
            terms = np.reshape([row[block.span] for row in self.right], (-1, block.rows.shape[1]))
            dense = self.left @ terms
            dense[block.axes] += block.rows
            yield dense

    def factors(self) -> Iterator[Floats]:
        """For each gauge, R: its block's rows, and then V's. Work on these, and let `summed` make it J's."""
        for block in self.blocks:
            yield np.vstack([block.rows, *(row[block.span] for row in self.right)], dtype=float)

    def summed(self, products: Iterable[Floats]) -> Floats:
        """From each gauge's R A Rᵀ, for any matrix A, the sum of the gauges' J A Jᵀ."""
        size, rank = self.left.shape
        total = np.zeros((size + rank, size + rank))
        for block, product in zip(self.blocks, products, strict=True):
            own = np.append(block.axes, size + np.arange(rank))
            total[np.ix_(own, own)] += product
        half = total[:size] + self.left @ total[size:]
        return half[:, :size] + half[:, size:] @ self.left.T

    def summed_vectors(self, products: Iterable[Floats]) -> Floats:
        """From each gauge's R v, for any vector v, the sum of the gauges' J v."""
        total = np.zeros(len(self.left))
        for block, product in zip(self.blocks, products, strict=True):
            total += self.left @ product[len(block.axes) :]
            total[block.axes] += product[: len(block.axes)]
        return total
