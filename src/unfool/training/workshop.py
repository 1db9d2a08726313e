"""Where a long job keeps its checkpoints, so that it can be stopped and taken up again."""

import json
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save_file

from unfool.storage import digest


class Workshop:
    """Until it takes up a job in a `shed`, nothing is kept."""

    def __init__(self, shed: Path | None = None) -> None:
        self._shed = shed
        self.folder: Path | None = None
        self.losses: dict[str, list[float]] = {}
        """For each training in turn: the mean loss of each step."""

    def take_up(self, *job: object) -> None:
        """Only a job that the same values describe will find its checkpoints."""
        self.folder = self._shed and self._shed / digest(job)

    def save(self, name: str, weights: Sequence[torch.Tensor], optimizer: torch.optim.Optimizer) -> None:
        if self.folder:
            tensors = {f"{number}.weight": weight.detach() for number, weight in enumerate(weights)}
            for number, weight in enumerate(weights):
                tensors |= {f"{number}.{key}": value for key, value in optimizer.state.get(weight, {}).items()}
            self.folder.mkdir(parents=True, exist_ok=True)
            save_file(tensors, self.folder / "new", {"losses": json.dumps(self.losses[name])})
            (self.folder / "new").replace(self.folder / f"{name}.safetensors")

    def restore(self, name: str, weights: Sequence[torch.Tensor], optimizer: torch.optim.Optimizer) -> list[float]:
        """Load a checkpoint, if there is one, and return the losses of the steps that it covers."""
        if not self.folder or not (file := self.folder / f"{name}.safetensors").exists():
            return []
        with safe_open(file, "pt") as stored:
            for key in stored.keys():  # noqa: SIM118 (it is no dictionary)
                number, part = key.split(".")
                weight = weights[int(number)]
                if part == "weight":
                    weight.data.copy_(stored.get_tensor(key))
                else:
                    optimizer.state[weight][part] = stored.get_tensor(key).to(weight.device, copy=True)
            return list(json.loads(stored.metadata()["losses"]))


@contextmanager
def workshop_for(out: Path) -> Iterator[Workshop]:
    """A workshop beside `out`. It is cleared away once a job succeeds."""
    shed = out.resolve().with_name(f".{out.resolve().name}.unfinished")
    yield Workshop(shed)
    if leads():
        shutil.rmtree(shed, ignore_errors=True)


def leads() -> bool:
    """Of the processes that `accelerate launch` starts, only the first writes anything."""
    return os.environ.get("RANK", "0") == "0"
