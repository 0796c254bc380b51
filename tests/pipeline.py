"""Runs the pipeline's steps by hand, on the real database and the real model, at a time of the test's choosing."""

from datetime import UTC, datetime, timedelta

from sqlalchemy import select

from gripewatch.demo.reviews import FEATURES
from gripewatch.operations.config import apply_config
from gripewatch.operations.importing import app_id_of, push_reviews
from models.config import Config
from models.database import transaction
from models.tables.incidents import Delivery
from models.tables.scores import Batch
from producers.records import review_from
from workers.batches import score_batch
from workers.dispatch import dispatch
from workers.label_sets import promote_rescored

HOOK = {"name": "oncall", "type": "webhook", "url": "http://127.0.0.1:9/never-called"}


def ago(**length):
    return datetime.now(UTC) - timedelta(**length)


def configure(name="wallet", top=None, **app):
    app = {"name": name, "features": FEATURES, "channels": ["oncall"]} | app
    return apply_config(Config.model_validate({"apps": [app], "channels": [HOOK]} | (top or {})))


def push(records, app="wallet"):
    return push_reviews(app_id_of(app), [review_from(record, timed=True) for record in records])


def rows(query):
    with transaction() as session:
        return session.scalars(query).all()


def run(statement):
    with transaction() as session:
        session.execute(statement)


def score_all():
    while batch_ids := dispatch() or rows(select(Batch.id).order_by(Batch.id.desc())):
        score_batch(batch_ids[0])
        promote_rescored()
    promote_rescored()


def notices():
    return rows(select(Delivery.body).order_by(Delivery.id))


def notice_types():
    return [body["type"] for body in notices()]
