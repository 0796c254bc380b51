"""Whether a spike in each app would be seen, and told to someone."""

from collections.abc import Iterator
from dataclasses import replace
from shlex import quote
from typing import Any

from pydantic import BaseModel
from sqlalchemy import select
from sqlalchemy.orm import Session

from gripewatch.operations.channel_health import ChannelHealth, channel_health
from gripewatch.operations.channels import stored_channels
from gripewatch.operations.doctor.findings import failed, ok, warning
from gripewatch.operations.first_use.checking import Check, Verdict, secret_faults, who_is_told
from gripewatch.operations.status import app_statuses
from models.config import Heartbeat, Subscription
from models.database import database_time, transaction
from models.insight_config import INSIGHT_SETTING, InsightConfig
from models.source_config import SourceConfig
from models.tables.apps import App, Setting, users_apps
from models.tables.polls import Poll
from producers.polling.cursor import PollState
from workers.alerting.canary import HEARTBEAT_SETTING
from workers.alerting.monitoring import CHANNEL_KEY, PATIENCE, troubles_of

_SOURCE_REMEDY = "try the source with `gripewatch check`, or mend what pushes to it"
_SECRET_REMEDY = "put it right for the roles that use it, and run `doctor` with their environment"


def watching_checks() -> list[Check]:
    statuses, channels = {each["name"]: each for each in app_statuses()}, stored_channels(only_in_use=True)
    with transaction() as session:
        apps = [app for app in users_apps(session) if not app.paused and app.name in statuses]
        checks = [check for app in apps for check in _app(session, app, statuses[app.name])]
        checks += map(_channel, channel_health(session, apps, database_time(session)))
        faults = [fault for each in channels for fault in secret_faults(f"channel {each.name}", each)]
        faults += [fault for holder in _other_holders_of_secrets(session) for fault in secret_faults(*holder)]
    checks += [replace(fault, remedy=_SECRET_REMEDY) for fault in dict.fromkeys(faults)]
    if not apps:
        checks.append(warning("apps", "none is watched", "write a config with `gripewatch init`, and `apply` it"))
    return checks


def _app(session: Session, app: App, status: dict[str, Any]) -> Iterator[Check]:
    yield ok(app.name, f"{status['state']}, with {status['reviews']:,} reviews")
    for told in who_is_told(app.name, [Subscription.model_validate(each) for each in app.subscriptions]):
        is_wrong = told.verdict is not Verdict.OK
        yield failed(told.subject, told.message, "add one to its `channels`, and `apply` it") if is_wrong else told
    troubles = troubles_of(session, app, database_time(session))
    for key, message in troubles.items():
        if not key.startswith(CHANNEL_KEY):
            remedy = _SOURCE_REMEDY if key.startswith("source:") else "see that role's log, and restart it"
            yield failed(app.name, message, remedy)
    for poll in (poll for source in status["sources"] for poll in source["polls"]):
        if poll["state"] not in (PollState.FRESH, PollState.WAITING) and f"source:{poll['name']}" not in troubles:
            yield warning(app.name, f"{poll['name']} is {poll['state']}: {poll['message']}", _SOURCE_REMEDY)
    if status["failed"]:
        remedy = f"see why on the health page, then run `gripewatch retry {quote(app.name)}`"
        yield warning(app.name, f"reviews that could not be scored: {status['failed']:,}", remedy)


def _channel(channel: ChannelHealth) -> Check:
    subject = f"channel {channel.name}"
    if not channel.apps:
        return ok(subject, f"no app uses it any more; notices that still wait for it: {channel.waiting:,}")
    if channel.error:
        remedy = f"mend it until `gripewatch channels test {quote(channel.name)}` passes, then `gripewatch retry APP`"
        return failed(subject, f"it is not taking notices: {channel.error}", remedy)
    if channel.oldest_waiting_seconds > PATIENCE.total_seconds():
        message = f"a notice has waited {channel.oldest_waiting_seconds / 60:,.0f} minutes, untried"
        return failed(subject, message, "see the delivery role's log, and restart it")
    sent_at = channel.last_sent_at and channel.last_sent_at.isoformat(timespec="minutes")
    return ok(subject, f"it last took a notice at {sent_at}" if sent_at else "it has been sent nothing yet")


def _other_holders_of_secrets(session: Session) -> Iterator[tuple[str, BaseModel, str]]:
    """Each with what follows if its secret is missing."""
    for app, source in session.execute(select(App.name, Poll.settings).join(Poll).where(~App.paused)):
        yield f"{app}: {source['type']}", SourceConfig.model_validate(source), "the store cannot be read"
    if heartbeat := session.get(Setting, HEARTBEAT_SETTING):
        yield "heartbeat", Heartbeat.model_validate(heartbeat.value), "it falls silent"
    insight = session.get(Setting, INSIGHT_SETTING)
    if insight and (proposer := InsightConfig.model_validate(insight.value).proposer):
        yield "insight", proposer, "incidents are not described"
