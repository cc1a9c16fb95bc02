"""Shapley (LMG) shares of an explained sum of squares.

`gram` is the columns' cross-product and `targets[:, 0]` their product with the response. The other
targets are error directions: their products with the response give each share's standard error. A
player is a variable. Column c enters once all the players in `required_players[c]` have.
"""

from math import comb

import numpy as np
import scipy

MAX_EXACT_PLAYERS = 15
MAX_EXACT_CELLS = 2**24
SAMPLING_OPERATION_BUDGET = 2e10
MIN_PIVOT = 1e-13


def compute_shapley_values(
    gram: np.ndarray, targets: np.ndarray, required_players: list[frozenset[int]], player_count: int
) -> np.ndarray:
    """Return an array of shape (players, targets). Players with many columns should be first."""
    norms = np.sqrt(gram.diagonal())
    gram, targets = gram / np.outer(norms, norms), targets / norms[:, None]
    if player_count <= MAX_EXACT_PLAYERS:
        remaining_counts = [
            sum(max(required) >= player for required in required_players)
            for player in range(player_count)
        ]
        cell_count = max(
            2**p * remaining * (remaining + targets.shape[1])
            for p, remaining in enumerate(remaining_counts)
        )
        if cell_count <= MAX_EXACT_CELLS:
            return _compute_exact_values(gram, targets, required_players, player_count)
    return _estimate_sampled_values(gram, targets, required_players, player_count)


def _compute_exact_values(
    gram: np.ndarray, targets: np.ndarray, required_players: list[frozenset[int]], player_count: int
) -> np.ndarray:
    """Each player doubles a stack of Schur complements: the subsets without it, then those with."""
    order = sorted(range(len(required_players)), key=lambda column: max(required_players[column]))
    complements = np.hstack([gram[np.ix_(order, order)], targets[order]])[None]
    explained = np.zeros((1, targets.shape[1]))
    for player in range(player_count):
        entering = [
            required_players[column] for column in order if max(required_players[column]) == player
        ]
        swept, gained = complements, explained.copy()
        for required in entering:
            mask = sum(2**other for other in required - {player})
            pivot = swept[:, 0, 0]
            is_included = (np.arange(len(swept)) & mask == mask) & (pivot > MIN_PIVOT)
            row = swept[:, 0, 1:] * (is_included / np.sqrt(np.maximum(pivot, MIN_PIVOT)))[:, None]
            remaining = swept.shape[1] - 1
            gained += row[:, remaining, None] * row[:, remaining:]
            swept = swept[:, 1:, 1:] - row[:, :remaining, None] * row[:, None, :]
        complements = np.concatenate([complements[:, len(entering) :, len(entering) :], swept])
        explained = np.concatenate([explained, gained])
    subsets = np.arange(2**player_count)
    size_weights = np.array(
        [1 / (player_count * comb(player_count - 1, size)) for size in range(player_count)]
    )
    shares = []
    for player in range(player_count):
        subsets_without = subsets[subsets & 2**player == 0]
        shares.append(
            size_weights[np.bitwise_count(subsets_without)]
            @ (explained[subsets_without + 2**player] - explained[subsets_without])
        )
    return np.array(shares)


def _estimate_sampled_values(
    gram: np.ndarray, targets: np.ndarray, required_players: list[frozenset[int]], player_count: int
) -> np.ndarray:
    """Average over seeded permutations and their reverses, which cancels most sampling error."""
    pair_count = int(np.clip(SAMPLING_OPERATION_BUDGET / len(gram) ** 3 / 2, 8, 200))
    rng, shares = np.random.default_rng(0), np.zeros((player_count, targets.shape[1]))
    membership = np.array(
        [[player in required for player in range(player_count)] for required in required_players]
    )
    gram = gram + MIN_PIVOT * len(gram) * np.eye(len(gram))
    for _ in range(pair_count):
        permutation = rng.permutation(player_count)
        for positions in (permutation, player_count - 1 - permutation):
            last_players = (membership * (positions + 1)).argmax(axis=1)
            order = np.argsort(positions[last_players], kind="stable")
            lower = np.linalg.cholesky(gram[np.ix_(order, order)])
            solution = scipy.linalg.solve_triangular(
                lower, targets[order], lower=True, check_finite=False
            )
            shares += (
                (last_players[order] == np.arange(player_count)[:, None])
                * solution[:, 0]
                @ solution
            )
    return shares / (2 * pair_count)
