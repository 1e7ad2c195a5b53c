"""Thesis eq. 6.1: linear regression, with w x1 x2 added to the first output."""

import numpy as np

import optlearn


@optlearn.register_model("interaction")
class Interaction:
    """Linear regression with the product of the first two attributes."""

    def shapes(self, attributes: int, outputs: int) -> list[tuple[int, ...]]:
        return [(attributes, outputs), (outputs,), ()]  # W, b and w

    def predict(self, X: np.ndarray, W: np.ndarray, b: np.ndarray, w: float) -> np.ndarray:
        outputs = X @ W + b
        outputs[:, 0] += w * X[:, 0] * X[:, 1]
        return outputs

    def gradient(self, X: np.ndarray, slope: np.ndarray, *weights: np.ndarray) -> list[np.ndarray]:
        """Optional. `slope` is the error's derivative by each output of each row."""
        return [X.T @ slope, slope.sum(axis=0), slope[:, 0] @ (X[:, 0] * X[:, 1])]
