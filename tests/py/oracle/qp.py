"""Solves the core's test problems with daqp: JSON in, and JSON out. Each slack is an unknown."""

import json
import sys
from ctypes import c_int

import daqp
import numpy as np

INEQUALITY, EQUALITY = 0, 5


def solve(unknowns: list[list[float]], rows: list[tuple[list[float], float, float, bool]]) -> list:
    centre, weights, lower, upper = np.array(unknowns)
    solution = np.clip(centre, lower, upper)
    free = (weights > 0) & (lower < upper)
    matrix = np.array([row[0] for row in rows]).reshape(len(rows), len(centre))
    wanted, softness, is_equality = (np.array([row[at] for row in rows]) for at in (1, 2, 3))
    wanted = wanted - matrix[:, ~free] @ solution[~free]
    if rows and free.any():
        inverse = 1 / np.concatenate([weights[free], softness])
        found, _, status, _ = daqp.solve(
            np.diag(inverse),
            -inverse * np.concatenate([centre[free], 0 * softness]),
            np.ascontiguousarray(np.hstack([matrix[:, free], np.eye(len(rows))])),
            np.concatenate([upper[free], np.where(is_equality, wanted, 1e30)]),
            np.concatenate([lower[free], wanted]),
            np.array([INEQUALITY] * free.sum() + list(is_equality * EQUALITY), c_int),
            primal_tol=1e-10,
        )
        assert status == 1, f"daqp ended with {status}"
        solution[free] = found[: free.sum()]
    return list(solution)


if __name__ == "__main__":
    json.dump([solve(*problem) for problem in json.load(sys.stdin)], sys.stdout)
