"""The Celery tasks. Each is a plain function that takes ids, and is safe to run twice."""

from collections.abc import Callable

from celery import Celery

from producers.celery_app import Task, celery_app
from producers.polling.run import run_poll
from workers.alerting.canary import ping_heartbeat
from workers.alerting.delivery import deliver
from workers.alerting.pacing import watch_unless_resting
from workers.backtests import run_backtest
from workers.batches import score_batch
from workers.counting import count
from workers.deleting.retention import prune_if_due
from workers.dispatch import dispatch
from workers.history_queue import queue_history
from workers.insight.jobs import explain_next
from workers.learning import learn_from_corrections
from workers.rounds import monitor, tick

TASKS: dict[Task, Callable[..., None]] = {
    Task.TICK: tick,
    Task.MONITOR: monitor,
    Task.DISPATCH: dispatch,
    Task.SCORE_BATCH: score_batch,
    Task.WATCH_APP: watch_unless_resting,
    Task.DELIVER: deliver,
    Task.PING_HEARTBEAT: ping_heartbeat,
    Task.POLL: run_poll,
    Task.EXPLAIN: explain_next,
    Task.COUNT: count,
    Task.BACKTEST: run_backtest,
    Task.LEARN: learn_from_corrections,
    Task.PRUNE: prune_if_due,
    Task.QUEUE_HISTORY: queue_history,
}


def app_with_tasks() -> Celery:
    app = celery_app()
    for name, function in TASKS.items():
        app.task(name=name.value, lazy=False)(function)
    return app
