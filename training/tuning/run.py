"""`hypersinh tune`: prepares the data once, searches, and publishes the best model as `train` would."""

import math
import shlex
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import optuna
from optuna.trial import TrialState

from hypersinh.cli.options import flag
from hypersinh.errors import InputError
from hypersinh.settings import Settings

from ..console import say
from ..options import COMMANDS, Budget, Hyperparameters, ImageOptions, Options, TextOptions
from ..pipeline import Trained, prepare, release
from ..scoring import plots
from ..supervised import fit_dataset
from ..workspace import private_folder
from .search import SEARCHED, Search, storage_errors

DEFAULT_TRIALS = 30


@dataclass(frozen=True)
class Tuned(Trained):
    command: str
    """The `train` command that makes the same model."""
    study: optuna.Study


def tune_text(data: str | Path, name: str, *, settings: Settings | None = None, **options: Any) -> Tuned:
    """The options are those of `hypersinh tune text`. A choice that is given is not searched."""
    return _tune(Path(data), name, _take_budget(options), TextOptions(**options), settings or Settings())


def tune_image(data: str | Path, name: str, *, settings: Settings | None = None, **options: Any) -> Tuned:
    """The options are those of `hypersinh tune image`. A choice that is given is not searched."""
    return _tune(Path(data), name, _take_budget(options), ImageOptions(**options), settings or Settings())


def _take_budget(options: dict[str, Any]) -> Budget:
    return Budget(**{name: options.pop(name) for name in Budget.model_fields if name in options})


def _tune(data: Path, name: str, budget: Budget, options: TextOptions | ImageOptions, settings: Settings) -> Tuned:
    if options.from_:
        raise InputError("A correction has nothing to search. Use `train` with --from.")
    url = budget.storage or f"sqlite:///{private_folder(settings.cache_dir, 'studies') / 'studies.db'}"
    with prepare(data, name, options, settings) as run, storage_errors():
        search = Search(name, run.dataset, run.choices, _given(options), url)
        search.run(budget.trials or (math.inf if budget.minutes else DEFAULT_TRIALS), 60 * (budget.minutes or math.inf))
        trial, fit = search.best()
        choices, trials = search.choices(trial.params), search.finished
        say(f"Trial {trial.number} is the best of {len(trials)}, with a validation loss of {trial.value:.4f}.")

        draft = run.finish(fit or fit_dataset(run.dataset, choices, run.folder))
        losses = {t.number: t.value for t in trials if t.value is not None}
        pruned = {t.number for t in trials if t.state == TrialState.PRUNED}
        draft.files["tuning.png"] = plots.tuning(losses, pruned, _importances(search.study))
        draft.sections["Tuning"] = (
            f"Its settings had the lowest validation loss of {len(trials)} trials, of which {len(pruned)} were pruned."
        )
        trained = release(draft, name, settings, run.promotion_rows)
    command = _train_command(data, name, options, choices)
    say(f"What mattered is plotted in {trained.version.folder / 'tuning.png'}")
    say("To train this model again, run:")
    print(command)
    return Tuned(trained.version, trained.scores, trained.live, command, search.study)


def _given(options: Options) -> dict[str, Any]:
    return options.model_dump(exclude_unset=True, exclude_none=True)


def _importances(study: optuna.Study) -> dict[str, float]:
    if len(study.get_trials(deepcopy=False, states=[TrialState.COMPLETE])) < 3:
        return {}
    with warnings.catch_warnings(action="ignore"):
        return optuna.importance.get_param_importances(study)


def _train_command(data: Path, name: str, options: Options, choices: Hyperparameters) -> str:
    words = ["hypersinh", "train", COMMANDS[options.input], str(data), "--name", name]
    for option, value in (_given(options) | {choice: getattr(choices, choice) for choice in SEARCHED}).items():
        if isinstance(value, list):
            words += [word for item in value for word in (flag(option), item)]
        elif not isinstance(value, bool):
            words += [flag(option), str(value)]
        elif value != type(options).model_fields[option].default:
            words.append(flag(option if value else f"no_{option}"))
    return shlex.join(words)
