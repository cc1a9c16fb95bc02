"""Predictions for new rows, from the fits that a run stored."""

from plainfit.prediction.run import predict_csv

__all__ = ["predict_csv"]
