"""Fitting models, and estimating their covariances."""
