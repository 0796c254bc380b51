"""The schema of an app's sources."""

from models.schema import Strict


class SourceConfig(Strict):
    type: str
