"""Replays an app's stored history once it is scored, and keeps the result for the pages."""

from collections import Counter
from typing import Any

import numpy as np
import orjson
from sqlalchemy import exists, func, select, update
from sqlalchemy.orm import Session

from models.database import transaction
from models.errors import BadInputError
from models.records import ALL_COMPLAINTS
from models.tables.apps import App, LabelSet, LabelSetState, label_sets_in_use
from models.tables.backtests import Backtest
from models.tables.scores import Score, ScoreState
from producers.celery_app import Queue, Task
from workers.alerting.history import History
from workers.alerting.periods import DAY, moment
from workers.alerting.replay import Replay, replay_app
from workers.leases import MOST_JOB_ATTEMPTS, claimed_job
from workers.waking import wake_each

_MOST_BARS = 130

# Reviews written since it was asked for do not hold it up, or a busy app would never get one.
AWAITS_SCORES = exists().where(
    LabelSet.app_id == Backtest.app_id,
    LabelSet.state != LabelSetState.RETIRED,
    LabelSet.unqueued_before.is_not(None)
    | exists()
    .where(Score.label_set_id == LabelSet.id, Score.state == ScoreState.WAITING, Score.counted_at <= Backtest.asked_at)
    .correlate_except(Score),
)
_IS_DUE = (Backtest.due_at <= func.now()) & ~AWAITS_SCORES


def wake_backtests() -> None:
    wake_each(Task.BACKTEST, Queue.INSIGHT, select(Backtest.app_id).where(_IS_DUE))


def run_backtest(app_id: int) -> None:
    with claimed_job(Backtest, Backtest.app_id == app_id, _IS_DUE) as backtest:
        if backtest is None:
            return
        with transaction() as session:
            name, version = _name_and_version(session, app_id)
        outcome: dict[str, Any] = {"error": "it stopped each time that it was tried; see the insight worker's log"}
        if backtest.attempts <= MOST_JOB_ATTEMPTS:
            try:
                outcome = {"result": _result(replay_app(name, None)) | {"label_set": version}}
            except BadInputError as error:
                outcome = {"error": str(error)}
    with transaction() as session:
        asked = update(Backtest).filter_by(app_id=app_id, asked_at=backtest.asked_at)
        session.execute(asked.values(due_at=None, **outcome))


def _name_and_version(session: Session, app_id: int) -> tuple[str, int]:
    return session.get_one(App, app_id).name, label_sets_in_use(session, app_id)[0].version


def _result(replay: Replay) -> dict[str, Any]:
    complaints = replay.history.complaints
    counts = Counter({feature: len(each.at) for feature, each in complaints.items() if feature != ALL_COMPLAINTS})
    more = {
        "rivals": {name: len(pages) for name, pages in replay.rivals.items()},
        "complaints": [{"feature": feature, "complaints": count} for feature, count in counts.most_common()],
        "chart": _chart(replay.history),
    }
    result: dict[str, Any] = orjson.loads(orjson.dumps(replay.report() | more))
    return result


def _chart(history: History) -> dict[str, Any]:
    """Complaints of all kinds, and reviews, in bars of whole days."""
    first, last = (history.at[[0, -1]] // DAY).tolist()
    days = (last - first) // _MOST_BARS + 1
    edges = np.arange(first, last + days + 1, days) * DAY
    return {
        "step_seconds": days * DAY,
        "starts": [moment(each) for each in edges[:-1].tolist()],
        "observed": np.histogram(history.complaints[ALL_COMPLAINTS].at, edges)[0].tolist(),
        "reviews": np.histogram(history.at, edges)[0].tolist(),
    }
