"""The numerical methods that the estimators share."""
