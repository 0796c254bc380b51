"""How long an app's reviews are kept. An app with no row keeps them for ever."""

from datetime import datetime

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from models.tables.apps import App
from models.tables.base import Base


class Retention(Base):
    __tablename__ = "retentions"

    app_id: Mapped[int] = mapped_column(ForeignKey(App.id), primary_key=True)
    keep_days: Mapped[int | None]  # from the config
    horizon: Mapped[datetime | None]  # what was written before is deleted, and is not taken in again
    due_at: Mapped[datetime | None]  # when a worker next prunes
