"""The trials of every search, kept by Optuna in SQLite. Each is saved once it is over."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, IntDistribution
from optuna.trial import FrozenTrial, TrialState
from sqlalchemy.exc import SQLAlchemyError

from irc.errors import Error
from irc.tuning.records import Knob, Outcome, Trial

VERSION = 1
_RECORD, _VERSION = "irc", "irc.version"


class History:
    def __init__(self, path: Path) -> None:
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self._path = path
        with self.reporting():
            # Through a creator, since a path may hold what a URL cannot.
            connect = {"creator": lambda: sqlite3.connect(path, 60, check_same_thread=False)}
            self._storage = optuna.storages.RDBStorage("sqlite:///history", connect)

    def of(self, key: str, about: Mapping[str, str]) -> Log:
        with self.reporting():
            study = optuna.create_study(storage=self._storage, study_name=key, load_if_exists=True)
            if (version := study.user_attrs.get(_VERSION)) is None:
                for name, value in {**about, _VERSION: VERSION}.items():
                    study.set_user_attr(name, value)
            elif version != VERSION:
                raise Error(f"'{self._path}' is in format {version}, and this irc reads {VERSION}")
            return Log(self, study)

    def close(self) -> None:
        self._storage.remove_session()
        self._storage.engine.dispose()

    @contextmanager
    def reporting(self) -> Iterator[None]:
        try:
            yield
        except (SQLAlchemyError, sqlite3.Error, optuna.exceptions.OptunaError, RuntimeError) as e:
            cause = getattr(e.__cause__ or e, "orig", e.__cause__ or e)
            raise Error(f"cannot use the trials in '{self._path}': {cause}") from None


class Log:
    """The trials of one search."""

    def __init__(self, history: History, study: optuna.Study) -> None:
        self._history, self._study = history, study
        records = (each.user_attrs for each in study.get_trials(deepcopy=False))
        own = (record[_RECORD] for record in records if _RECORD in record)
        self.trials = [_trial_of(number, record) for number, record in enumerate(own)]

    def add(self, trial: Trial, sizes: Mapping[str, int]) -> None:
        with self._history.reporting():
            self._study.add_trial(_frozen(trial, sizes))
        self.trials.append(trial)


def _frozen(trial: Trial, sizes: Mapping[str, int]) -> FrozenTrial:
    ranges: dict[str, BaseDistribution] = {n: IntDistribution(0, sizes[n] - 1) for n in trial.point}
    return optuna.trial.create_trial(
        state=TrialState.COMPLETE if trial.outcome.state == "ok" else TrialState.FAIL,
        value=trial.outcome.seconds,
        params=dict(trial.point),
        distributions=ranges,
        user_attrs={_RECORD: asdict(trial)},
    )


def _trial_of(number: int, record: Mapping[str, Any]) -> Trial:
    outcome = record["outcome"] | {"knobs": [Knob(**knob) for knob in record["outcome"]["knobs"]]}
    return Trial(number, record["point"], record["values"], Outcome(**outcome))
