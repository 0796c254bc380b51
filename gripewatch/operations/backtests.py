"""Asks for a backtest, and tells how it stands."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import select

from models.database import Lock, database_time, lock, transaction
from models.errors import BadInputError
from models.tables.apps import app_named, label_sets_in_use
from models.tables.backtests import Backtest
from models.tables.scores import ScoreState
from models.tables.totals import totals
from workers.backtests import AWAITS_SCORES, wake_backtests


class BacktestState(StrEnum):
    NOT_ASKED = "not asked"
    SCORING = "scoring"
    REPLAYING = "replaying"
    DONE = "done"
    FAILED = "failed"


@dataclass(frozen=True)
class BacktestReport:
    state: BacktestState
    scored: int  # by the newest label set
    waiting: int
    asked_at: datetime | None = None
    error: str | None = None
    result: dict[str, Any] | None = None


def ask_for_backtest(name: str) -> None:
    with transaction() as session:
        app, now = app_named(session, name), database_time(session)
        if app.paused:
            raise BadInputError(f"{name} is paused, so its reviews are not scored; name it in the config again")
        lock(session, Lock.INTAKE, app.id)
        session.merge(Backtest(app_id=app.id, asked_at=now, due_at=now, attempts=0, result=None, error=None))
    wake_backtests()


def backtest_of(name: str) -> BacktestReport:
    with transaction() as session:
        app, counts = app_named(session, name), totals(session)
        newest = label_sets_in_use(session, app.id)[-1]
        progress = counts[ScoreState.SCORED, newest.id], counts[ScoreState.WAITING, newest.id]
        query = select(Backtest, AWAITS_SCORES).where(Backtest.app_id == app.id)
        if (found := session.execute(query).first()) is None:
            return BacktestReport(BacktestState.NOT_ASKED, *progress)
    backtest, awaits_scores = found
    if backtest.due_at:
        state = BacktestState.SCORING if awaits_scores else BacktestState.REPLAYING
    else:
        state = BacktestState.FAILED if backtest.error else BacktestState.DONE
    return BacktestReport(state, *progress, backtest.asked_at, backtest.error, backtest.result)
