"""The solver as a function that PyTorch differentiates."""

from typing import Any

import torch
from torch.autograd.function import once_differentiable

from colony import Solver


def plain(tensor: torch.Tensor) -> torch.Tensor:
    """As DLPack and a field take it. This copies only what has gaps, such as a sum's gradient."""
    return tensor.detach().contiguous()


class Grow(torch.autograd.Function):
    """`Grow.apply(solver, start, rate)` is the density after the solver's steps."""

    @staticmethod
    def forward(ctx: Any, solver: Solver, start: torch.Tensor, rate: torch.Tensor) -> torch.Tensor:
        ctx.solver = solver
        ctx.save_for_backward(start, rate)
        return torch.from_dlpack(solver.run(plain(start), plain(rate))).to(start.device)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, weight: torch.Tensor) -> tuple[None, torch.Tensor, torch.Tensor]:
        start, rate = ctx.saved_tensors
        d_start, d_rate = ctx.solver.pull_back(plain(start), plain(rate), plain(weight))
        return (
            None,
            torch.from_dlpack(d_start).to(start.device),
            torch.from_dlpack(d_rate).to(rate.device),
        )
