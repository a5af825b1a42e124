"""What training needs from prepared inputs, whether they are words, vectors or pixels."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from hypersinh.arrays import Array, Integers
from hypersinh.store.manifest import Preparation

from ..data.examples import Examples
from ..data.splits import Split
from ..data.targets import Targets
from ..options import Hyperparameters


class Features(ABC):
    preparation: Preparation
    baseline_name: str

    @abstractmethod
    def defaults(self, rows: int) -> Hyperparameters:
        """Good choices for this many training rows."""

    @abstractmethod
    def network(self, outputs: int, choices: Hyperparameters) -> Any:
        """A new network that ends in logits."""

    @abstractmethod
    def batch(self, rows: Integers) -> Array:
        """The network's input for these rows."""

    @abstractmethod
    def baseline_inputs(self, split: Split) -> tuple[Integers, Any, Any]:
        """The rows that a linear baseline trains on, their matrix, and the test rows' matrix."""

    def training_batch(self, rows: Integers, random: np.random.Generator) -> Array:
        return self.batch(rows)


@dataclass(frozen=True)
class Dataset:
    """Checked, split and prepared once, and then ready for any number of fits."""

    input: Literal["text", "image", "face"]
    features: Features
    targets: Targets
    split: Split
    examples: Examples[Any] = field(default_factory=Examples)
    contents: Sequence[str | bytes] = ()
    """Equal for equal inputs."""

    @property
    def outputs(self) -> int:
        return 1 if self.targets.task == "binary" else len(self.targets.labels)


def epochs_for(steps: int, rows: int, batch_size: int, least: int, most: int) -> int:
    """Small data needs more passes to reach the same number of steps."""
    return int(np.clip(steps * min(batch_size, rows) // rows, least, most))
