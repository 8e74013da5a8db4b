"""Finds the rates of growth from the last density, with SciPy: python -m colony.fit"""

import numpy as np
from scipy.optimize import minimize

from colony import Map, Solver


def on_host(result: Map) -> np.ndarray:
    return np.from_dlpack(result, device="cpu")


def fit_rate(solver: Solver, start: np.ndarray, seen: np.ndarray) -> np.ndarray:
    def misfit_and_gradient(flat: np.ndarray) -> tuple[float, np.ndarray]:
        rate = flat.reshape(start.shape)
        residual = on_host(solver.run(start, rate)) - seen
        _, gradient = solver.pull_back(start, rate, residual)
        return 0.5 * float(np.sum(residual**2)), on_host(gradient).ravel()

    guess = np.full(start.size, 0.05)
    bounds = [(0, 0.5)] * start.size
    found = minimize(misfit_and_gradient, guess, jac=True, bounds=bounds, tol=1e-12)
    return found.x.reshape(start.shape)


def main() -> None:
    y, x = np.mgrid[-1:1:48j, -1:1:64j]
    rate = 0.03 + 0.05 * np.exp(-8 * ((x - 0.3) ** 2 + y**2))
    start = np.full(rate.shape, 0.1)
    solver = Solver(rate.shape, steps=30)
    found = fit_rate(solver, start, on_host(solver.run(start, rate)))
    print(f"Largest error in the rate: {np.abs(found - rate).max():.1e} of {rate.max():.2f}")


if __name__ == "__main__":
    main()
