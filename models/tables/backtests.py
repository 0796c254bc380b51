"""Each app's latest replay of its stored history."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from models.tables.apps import App
from models.tables.base import Base


class Backtest(Base):
    __tablename__ = "backtests"

    app_id: Mapped[int] = mapped_column(ForeignKey(App.id), primary_key=True)
    asked_at: Mapped[datetime]
    due_at: Mapped[datetime | None]  # none once it is over
    attempts: Mapped[int]
    result: Mapped[dict[str, Any] | None]
    error: Mapped[str | None]
