"""The spellings of the solve in each peer."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from methods import Array, Cube, along


class Contender(NamedTuple):
    name: str
    solve: Callable[[], Array]  # it may return before the device has finished
    wait: Callable[[Array], Any]
    to_numpy: Callable[[Array], Any]


def source(xp: Any, array: Callable[[Any], Array], n: int) -> Array:
    """That of main.cpp."""
    z, y, x = (along(axis, array(np.arange(n))) for axis in range(3))
    phase = (37 * x * x + 53 * y * y + 71 * z * z + x * y * z) % 6283
    b = xp.cos(array(np.full(1, 0.001)) * phase)
    return b - b.mean()


def with_jax(n: int, dtype: str, on_gpu: bool, kind: type[Cube]) -> Iterator[Contender]:
    import jax
    import jax.numpy as jnp
    from jax.scipy.fft import dctn, idctn

    jax.config.update("jax_platforms", "cuda" if on_gpu else "cpu")
    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_default_matmul_precision", "highest")
    b = jax.jit(lambda: source(jnp, barred(jax), n).astype(dtype))()

    def waves(cube: Cube, b: Array) -> tuple[Array, Array]:
        spectrum = jnp.fft.rfftn(cube.reordered(b))
        return cube.divided(spectrum.real, spectrum.imag)

    def real_transforms(cube: Cube, b: Array) -> Array:
        spectrum = jax.lax.complex(*waves(cube, b))
        return cube.restored(jnp.fft.irfftn(spectrum * n**3, b.shape))

    def forward_transforms(cube: Cube, b: Array) -> Array:
        spectrum = jnp.fft.rfftn(cube.hartley(*waves(cube, b)))
        return cube.restored(cube.hartley(spectrum.real, spectrum.imag))

    def library(cube: Cube, b: Array) -> Array:
        return idctn(dctn(b) * cube.gain(cube.own, cube.own, cube.own))

    methods: list[Callable[[Cube, Array], Array]] = [real_transforms, forward_transforms]
    if kind is Cube:
        methods += [library, Cube.by_matrices]
    for method in methods:
        solve = jax.jit(lambda b, method=method: method(kind(jnp, barred(jax), n, dtype), b))
        yield Contender(method.__name__, partial(solve, b), jax.block_until_ready, np.asarray)


def barred(jax: Any) -> Callable[[Any], Array]:
    """Otherwise XLA folds whole grids, slowly."""
    return lambda values: jax.lax.optimization_barrier(jax.numpy.asarray(values))


def with_torch(n: int, dtype: str, on_gpu: bool, kind: type[Cube]) -> Iterator[Contender]:
    import torch

    def array(values: Any) -> Array:
        return torch.tensor(values, device="cuda" if on_gpu else "cpu")

    def compiled(function: Callable[[Array], Array]) -> Callable[[Array], Array]:
        return torch.compile(function, fullgraph=True, dynamic=False)

    def forward(u: Array) -> Array:
        return torch.view_as_real(torch.fft.rfftn(u))

    def wait(_: Array) -> None:
        if on_gpu:
            torch.cuda.synchronize()

    cube, b = kind(torch, array, n, dtype), source(torch, array, n).to(getattr(torch, dtype))
    reordered, restored = compiled(cube.reordered), compiled(cube.restored)
    divided = compiled(lambda u: torch.stack(cube.divided(*u.unbind(-1)), -1))
    unfolded = compiled(lambda u: cube.hartley(*cube.divided(*u.unbind(-1))))
    finished = compiled(lambda u: cube.restored(cube.hartley(*u.unbind(-1))))

    def real_transforms(b: Array) -> Array:
        spectrum = torch.view_as_complex(divided(forward(reordered(b))))
        return restored(torch.fft.irfftn(spectrum, b.shape, norm="forward"))

    def forward_transforms(b: Array) -> Array:
        return finished(forward(unfolded(forward(reordered(b)))))

    methods: dict[str, Callable[[Array], Array]] = {
        "real_transforms": real_transforms,
        "forward_transforms": forward_transforms,
    }
    if kind is Cube:
        methods["by_matrices"] = compiled(cube.by_matrices)
    for name, solve in methods.items():
        yield Contender(name, partial(solve, b), wait, lambda u: u.cpu().numpy())


PEERS = {"jax": with_jax, "torch": with_torch}
