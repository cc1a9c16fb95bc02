"""The calculator: an expression graph, traced from the code that predicts with a stored fit."""
