"""Failures whose message is written for the user."""


class GripewatchError(Exception):
    """Something failed that is not the input's fault. Commands exit with status 1."""


class BadInputError(GripewatchError):
    """The input is wrong. Commands exit with status 2."""


class NotFoundError(BadInputError):
    """What was named does not exist. The API answers 404."""


class UnknownAppError(NotFoundError):
    """No app has that name."""


class ModelError(GripewatchError):
    """A model is missing or will not load."""


class FieldError(BadInputError):
    """One field of one review record is wrong."""

    def __init__(self, field: str, cause: str) -> None:
        super().__init__(f"{field}: {cause}")
        self.field = field
        self.cause = cause
