"""The ways in which reading a store goes wrong. No message holds a credential."""

from datetime import timedelta

from models.errors import GripewatchError


class StoreError(GripewatchError):
    """The store gave no answer, or refused."""

    def __init__(self, cause: str, wait: timedelta | None = None) -> None:
        super().__init__(cause)
        self.wait = wait  # what the store asked for


class ThrottledError(StoreError):
    """The store wants fewer requests, from every poll that shares the quota."""


class DoubtfulError(StoreError):
    """The store claimed success, but its answer cannot be believed."""
