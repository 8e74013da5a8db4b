"""PyTorch: a step or a stage under torch.compile, in a Python loop or in a CUDA graph."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch.nn.functional import pad

from .arrays import Array, Arrays, Rule, State, size, span
from .runner import Job, Runner
from .scheme import Scheme


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    return torch.compile(function, fullgraph=True, dynamic=False)


class TorchArrays(Arrays):
    module = torch

    def __init__(self, device: str, by_stage: bool) -> None:
        self.device, self.by_stage = device, by_stage

    def array(self, values: Any) -> Array:
        return torch.tensor(values, device=self.device)

    # Inductor turns each of these into arithmetic on subscripts, where a cat would be a copy.
    def window(self, u: Array, axis: int, start: int, stop: int, rule: Rule) -> Array:
        n = size(u, axis)
        if (start, stop) == (0, n):
            return u
        if rule == "periodic":
            return torch.roll(u, -start, -1 - axis)
        if rule == "zero":
            return pad(u, [0, 0] * axis + [-start, stop - n])
        edges = [0, 0] * axis + [-start, stop - n] + [0, 0] * (u.ndim - 1 - axis)
        image = pad(u[None], edges, "replicate")[0]
        cell = torch.arange(start, stop, device=u.device).reshape(-1, *[1] * axis)
        for ghost in (*range(start, -1), *range(n + 1, stop)):  # those that are not next to a face
            source = -1 - ghost if ghost < 0 else 2 * n - 1 - ghost
            image = torch.where(cell == ghost, u[span(axis, source, source + 1)], image)
        return image if rule == "mirror" else torch.where((cell < 0) | (cell >= n), -image, image)

    # This joins the kernel that computes u, where `+=` on a slice would cost another pass.
    def add_within(self, u: Array, corner: Sequence[int], box: Array) -> Array:
        edges = [(at, size(u, axis) - at - size(box, axis)) for axis, at in enumerate(corner)]
        return u + pad(box, [cells for edge in edges for cells in edge])

    def put(self, series: Array, slot: Array, sample: Array) -> Array:
        series[slot[None]] = sample[None]  # a subscript without an axis would be read by the host
        return series

    def take(self, table: Array, slot: Array) -> Array:
        return table[slot[None]][0]

    def as_stage(self, function: Callable[..., Any]) -> Callable[..., Any]:
        if not self.by_stage:
            return function
        kernel = compiled(function)

        # A first stage gets the same tensors twice, for which it would be compiled on its own.
        def distinct(argument: Any) -> Any:
            return [u.detach() for u in argument] if isinstance(argument, list) else argument

        return lambda *arguments: kernel(*map(distinct, arguments))


class Looped(Runner):
    def __init__(self, name: str, scheme: Scheme, step: Callable[..., State], on_gpu: bool) -> None:
        self.name, self.scheme, self.step, self.on_gpu = name, scheme, step, on_gpu

    def compile(self) -> None:
        self.run(self.start(), 3)
        if self.on_gpu:
            torch.cuda.empty_cache()

    def start(self) -> State:
        return self.scheme.start()

    def stepped(self, state: State, steps: int) -> State:
        for _ in range(steps):
            state = self.step(state)
        return state

    def run(self, state: State, steps: int) -> State:
        state = self.stepped(state, steps)
        if self.on_gpu:
            torch.cuda.synchronize()
        return state

    def results(self, state: State) -> State:
        return self.scheme.results(state)

    def to_numpy(self, array: Array) -> Any:
        return array.cpu().numpy()


class Graphed(Looped):
    """A whole batch in one graph. The mode reduce-overhead would copy the state in every step."""

    compiles_anew = False

    def compile(self) -> None:
        """The step is that of the loop, and a graph is captured at its first run."""

    def start(self) -> State:
        self.graphs: dict[int, Any] = {}
        return super().start()

    def run(self, state: State, steps: int) -> State:
        if steps not in self.graphs:
            self.graphs[steps] = torch.cuda.CUDAGraph()
            with torch.cuda.graph(self.graphs[steps]):
                for name, last in self.stepped(state, steps).items():
                    if last is not state[name]:
                        state[name].copy_(last)
        self.graphs[steps].replay()
        torch.cuda.synchronize()
        return state


def runners(job: Job) -> Iterator[Runner]:
    torch.set_grad_enabled(False)
    for unit in ["eager"] if job.eager else job.scheme.compiled_units:
        xp = TorchArrays("cuda" if job.on_gpu else "cpu", unit == "stage")
        scheme = job.scheme(xp, job.extents)
        step = compiled(scheme.step) if unit == "step" else scheme.step
        yield Looped(f"{unit}, in a loop", scheme, step, job.on_gpu)
        if job.on_gpu:
            yield Graphed(f"{unit}, in a CUDA graph", scheme, step, job.on_gpu)
