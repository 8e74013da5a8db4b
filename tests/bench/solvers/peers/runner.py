"""One way to run a twin. A framework has several, since its users would try them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

from .arrays import Array, State
from .scheme import Scheme


@dataclass(frozen=True)
class Job:
    scheme: type[Scheme]
    extents: list[int]
    batch_steps: int
    checked_steps: int
    on_gpu: bool
    eager: bool


class Runner(ABC):
    name: str
    scheme: Scheme
    compiles_anew = True

    @abstractmethod
    def compile(self) -> None:
        """Does the slow part, and leaves nothing large on the device."""

    @abstractmethod
    def start(self) -> State: ...

    @abstractmethod
    def run(self, state: State, steps: int) -> State:
        """Returns when the device has finished. It uses up the state that it is given."""

    @abstractmethod
    def results(self, state: State) -> State: ...

    @abstractmethod
    def to_numpy(self, array: Array) -> Any: ...
