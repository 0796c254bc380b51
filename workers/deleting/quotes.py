"""Takes reviews' words out of incidents, notices and backtests."""

import re
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, select, update
from sqlalchemy.orm import Session

from models.tables.backtests import Backtest
from models.tables.incidents import Delivery, InsightJob, StoredIncident

# Given a quote or an example, and when it was written. An example is dated by the onset of its incident.
Unwanted = Callable[[str, datetime | None], bool]

_HOLDERS: dict[Any, tuple[Any, ...]] = {
    StoredIncident: (StoredIncident.facts, StoredIncident.picture, StoredIncident.insight),
    Delivery: (Delivery.body,),
    Backtest: (Backtest.result,),
}
_READ_AT_ONCE = 200


def part_of(texts: Iterable[str]) -> Unwanted:
    """A quote names no review, and may be shortened or repunctuated, so it is known by its letters."""
    forms = [(text, _letters(text)) for text in texts]

    def is_part(quote: str, _: datetime | None) -> bool:
        letters = _letters(quote)
        return any(letters in whole if letters else quote.strip("…") in text for text, whole in forms)

    return is_part


def written_before(horizon: datetime) -> Unwanted:
    return lambda _, at: at is None or at < horizon


def restart_what_may_quote(session: Session, app_id: int, with_insight: bool) -> None:
    """Work that is under way has read the texts already. Its result is not stored, and it is done again."""
    backtest = update(Backtest).where(Backtest.app_id == app_id, Backtest.due_at.is_not(None), Backtest.attempts > 0)
    session.execute(backtest.values(asked_at=Backtest.asked_at + timedelta(microseconds=1), attempts=0))
    if with_insight:
        mine = InsightJob.incident_id.in_(select(StoredIncident.id).filter_by(app_id=app_id))
        session.execute(update(InsightJob).where(mine, InsightJob.due_at.is_not(None)).values(attempts=0))


def remove_quotes(session: Session, app_id: int, unwanted: Unwanted) -> None:
    """The caller keeps the detector and the digest out."""
    for table in _HOLDERS:
        _remove_from(session, table, table.app_id == app_id, unwanted)


def _remove_from(session: Session, table: Any, mine: ColumnElement[bool], unwanted: Unwanted) -> None:
    (key,), columns = table.__table__.primary_key, _HOLDERS[table]
    query = select(key, *columns).where(mine).execution_options(yield_per=_READ_AT_ONCE)
    for row_id, *values in session.execute(query):
        onset = _onset(values[0], None)
        cleaned = {column.key: _without(value, unwanted, onset) for column, value in zip(columns, values, strict=True)}
        if changes := {name: new for (name, new), old in zip(cleaned.items(), values, strict=True) if new != old}:
            session.execute(update(table).where(key == row_id).values(changes))


def _without(value: Any, unwanted: Unwanted, onset: datetime | None) -> Any:
    if isinstance(value, list):
        return [_without(each, unwanted, onset) for each in value]
    if not isinstance(value, dict):
        return value
    onset = _onset(value, onset)
    kept = {key: _without(each, unwanted, onset) for key, each in value.items()}
    if isinstance(quotes := value.get("quotes"), list):
        kept["quotes"] = [e for e in quotes if not unwanted(e["text"], datetime.fromisoformat(e["written_at"]))]
    if isinstance(examples := value.get("examples"), list):
        kept["examples"] = [each for each in examples if not unwanted(each, onset)]
    return kept


def _onset(facts: Any, otherwise: datetime | None) -> datetime | None:
    has_one = isinstance(facts, dict) and "onset" in facts and "observed" in facts
    return datetime.fromisoformat(facts["onset"]) if has_one else otherwise


def _letters(text: str) -> str:
    return re.sub(r"\W+", "", text)
