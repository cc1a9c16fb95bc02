"""The AUC: the probability that an event outranks a non-event, with ties counting half."""

import numpy as np

BIN_COUNT = 2**14


def compute_auc(scores: np.ndarray, events: np.ndarray, weights: np.ndarray) -> float:
    """Return the exact weighted AUC. `scores` that are equal to 11 decimals are ties."""
    inverse = np.unique(scores.round(11), return_inverse=True)[1]
    non_events = np.bincount(inverse, weights * (1 - events))
    return compute_binned_auc(non_events, np.bincount(inverse, weights * events))


def bin_scores(
    scores: np.ndarray, events: np.ndarray, weights: np.ndarray, center: float, scale: float
) -> np.ndarray:
    """Return the weights of non-events and events in ordered bins, narrowest near `center`."""
    distance = scores - center
    position = 0.5 + 0.5 * distance / (np.abs(distance) + scale)
    bins = np.minimum(position * BIN_COUNT, BIN_COUNT - 1).astype(int)
    return np.bincount(bins + BIN_COUNT * events.astype(int), weights, 2 * BIN_COUNT).reshape(2, -1)


def compute_binned_auc(non_events: np.ndarray, events: np.ndarray) -> float:
    return float(
        events @ (np.cumsum(non_events) - non_events / 2) / (events.sum() * non_events.sum())
    )
