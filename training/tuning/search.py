"""An Optuna study over a dataset's hyperparameters. It is judged on validation rows, and never reads a test row."""

import math
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from typing import Any, get_args

import keras
import numpy as np
import optuna
from optuna.exceptions import StorageInternalError
from optuna.storages import RDBStorage
from optuna.trial import FrozenTrial, TrialState
from sqlalchemy.exc import ArgumentError, DBAPIError, SQLAlchemyError

from hypersinh.errors import InputError, TrainingError
from hypersinh.preparers import PixelPreparer

from ..console import progress_bar, say, silence
from ..features.base import Dataset
from ..fitting.loop import History
from ..options import Activation, Hyperparameters
from ..supervised import Fit, fit_dataset
from ..workspace import fingerprint

SEARCHED = (
    "activation",
    "layers",
    "units",
    "dropout",
    "weight_decay",
    "patience",
    "learning_rate",
    "batch_size",
    "epochs",
)
FINISHED = (TrialState.COMPLETE, TrialState.PRUNED)
STAGES = 10  # trials differ in length, so they are compared at each tenth of their own
OPENING_ATTEMPTS = 4


def search_space(start: Hyperparameters, *, images: bool) -> dict[str, optuna.distributions.BaseDistribution]:
    """Ranges around the defaults for this data, which keep any trial within a few times their cost."""
    whole, real = optuna.distributions.IntDistribution, optuna.distributions.FloatDistribution
    return {
        "activation": optuna.distributions.CategoricalDistribution(get_args(Activation)),
        "layers": whole(max(1, start.layers - 2), start.layers + 2),
        "units": whole(max(1, start.units // 4), round(start.units * (1.5 if images else 4)), log=True),
        "dropout": real(0, max(0.7, start.dropout)),
        "weight_decay": real(min(1e-4, start.weight_decay or 1), max(0.3, start.weight_decay), log=True),
        "patience": whole(min(1, start.patience), max(2, start.patience, start.epochs // 2)),
        "learning_rate": real(start.learning_rate / 10, max(0.01, 2 * start.learning_rate), log=True),
        "batch_size": whole(max(1, start.batch_size // 2), start.batch_size * 4, log=True),
        "epochs": whole(max(1, start.epochs // 3), max(2, round(start.epochs * 1.5)), log=True),
    }


class Search:
    """Processes with the same name, data and fixed options join one study."""

    def __init__(self, name: str, dataset: Dataset, start: Hyperparameters, fixed: Collection[str], url: str) -> None:
        self._dataset, self._start = dataset, start
        space = search_space(start, images=isinstance(dataset.features.preparer, PixelPreparer))
        self.space = {choice: values for choice, values in space.items() if choice not in fixed}
        if not self.space:
            raise InputError("Every choice is fixed by an option, so there is nothing to search. Use `train`.")
        rows = np.concatenate(dataset.split[:2])
        data = (
            [dataset.contents[row] for row in rows],
            dataset.targets.values[rows],
            dataset.features.preparer.preparation,
            *dataset.features.settings.values(),
        )
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self.study = optuna.create_study(
            study_name=f"{name}-{fingerprint(*data, start, sorted(self.space))}",
            storage=_open_storage(url),
            direction="minimize",
            pruner=optuna.pruners.MedianPruner(n_startup_trials=3, n_warmup_steps=STAGES // 3),
            load_if_exists=True,
        )
        self._kept: tuple[int, Fit] | None = None

    @property
    def finished(self) -> list[FrozenTrial]:
        return self.study.get_trials(deepcopy=False, states=FINISHED)

    def run(self, trials: float, seconds: float) -> None:
        """Time cuts a trial short only once another has completed, so there is always a model to publish."""
        deadline = time.monotonic() + seconds
        if self.finished:
            say(f"Resuming study {self.study.study_name}, which has {len(self.finished)} trials.")
        # The first trial is what `train` would do. It is tried again if it was interrupted.
        if not self.finished:
            usual = {choice: getattr(self._start, choice) for choice in self.space}
            self.study.enqueue_trial(usual, skip_if_exists=not self.study.get_trials(states=[TrialState.FAIL]))
        while len(self.finished) < trials and (time.monotonic() < deadline or not self.finished):
            self._try(deadline if self._completed() else math.inf)

    def best(self) -> tuple[FrozenTrial, Fit | None]:
        """The best trial, and its fit if this process made it."""
        if not self._completed():
            raise TrainingError("Every trial diverged, so nothing was published. Try a lower --learning-rate.")
        trial = self.study.best_trial
        return trial, self._kept[1] if self._kept and self._kept[0] == trial.number else None

    def choices(self, parameters: dict[str, Any]) -> Hyperparameters:
        """Rounded before they are used, so that a short command repeats them exactly."""
        rounded: dict[str, Any] = {k: float(f"{v:.3g}") if isinstance(v, float) else v for k, v in parameters.items()}
        return self._start._replace(**rounded)

    def _completed(self) -> list[FrozenTrial]:
        return self.study.get_trials(deepcopy=False, states=[TrialState.COMPLETE])

    def _try(self, deadline: float) -> None:
        trial = self.study.ask()
        # A sampler with one seed would repeat its draws in each process, and on resuming.
        seed = np.random.SeedSequence([self._start.seed, trial.number]).generate_state(1)[0]
        self.study.sampler = optuna.samplers.TPESampler(seed=int(seed), n_startup_trials=6)
        choices = self.choices({choice: _suggest(trial, choice, values) for choice, values in self.space.items()})
        title = f"Trial {trial.number}"
        state, loss, outcome = TrialState.FAIL, None, "interrupted"
        try:
            fit = self._fit(trial, choices, deadline)
            state, loss = TrialState.COMPLETE, min(fit.history.validation_loss)
            outcome = f"validation loss {loss:.4f}"
            if all(loss < other.values[0] for other in self._completed()):
                self._kept, outcome = (trial.number, fit), f"{outcome}, the best so far"
        except (optuna.TrialPruned, TrainingError) as error:
            state, outcome = TrialState.PRUNED, "diverged" if isinstance(error, TrainingError) else "pruned"
        except TimeoutError:
            outcome = "out of time"
        finally:
            self.study.tell(trial, loss, state)
        settings = ", ".join(f"{choice.replace('_', ' ')} {getattr(choices, choice)}" for choice in self.space)
        say(f"{title}: {outcome} ({settings})")

    def _fit(self, trial: optuna.Trial, choices: Hyperparameters, deadline: float) -> Fit:
        def after_epoch(history: History) -> None:
            epoch = len(history.loss)
            bar.advance(task)
            for stage in range(STAGES * (epoch - 1) // choices.epochs, STAGES * epoch // choices.epochs):
                trial.report(min(history.validation_loss), stage + 1)
            if epoch < choices.epochs and trial.should_prune():
                raise optuna.TrialPruned
            if epoch < choices.epochs and time.monotonic() > deadline:
                raise TimeoutError

        keras.backend.clear_session()
        with progress_bar() as bar, silence():
            task = bar.add_task(f"Trial {trial.number}", total=choices.epochs)
            return fit_dataset(self._dataset, choices, None, after_epoch=after_epoch)


@contextmanager
def storage_errors() -> Iterator[None]:
    """Messages never repeat the address, which may hold a password."""
    try:
        yield
    except (ArgumentError, ImportError) as error:
        raise InputError(
            "--storage needs a database URL whose driver is installed, such as sqlite:///study.db or "
            "postgresql://user@host/name."
        ) from error
    except (SQLAlchemyError, StorageInternalError) as error:
        reason = str(getattr(error, "orig", None) or type(error).__name__).strip().splitlines()[0]
        raise InputError(f"The study's database failed: {reason}") from error


def _open_storage(url: str) -> RDBStorage:
    # Processes that start together race to create the tables, and the loser has only to look again.
    for attempt in range(1, OPENING_ATTEMPTS):
        with suppress(DBAPIError, AssertionError, RuntimeError):
            return RDBStorage(url, {"pool_pre_ping": True})
        time.sleep(attempt / 4)
    return RDBStorage(url, {"pool_pre_ping": True})


def _suggest(trial: optuna.Trial, name: str, values: Any) -> Any:
    if isinstance(values, optuna.distributions.CategoricalDistribution):
        return trial.suggest_categorical(name, values.choices)
    suggest = trial.suggest_int if isinstance(values, optuna.distributions.IntDistribution) else trial.suggest_float
    return suggest(name, values.low, values.high, log=values.log)
