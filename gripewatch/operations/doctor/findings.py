"""A failure means that a spike could go unpaged, or that the data is open to others. A warning is advice."""

import os
from ipaddress import ip_address
from pathlib import Path

from gripewatch.operations.first_use.checking import Check, Verdict


def ok(subject: str, message: str) -> Check:
    return Check(Verdict.OK, subject, message)


def warning(subject: str, message: str, remedy: str) -> Check:
    return Check(Verdict.WARNING, subject, message, remedy)


def failed(subject: str, message: str, remedy: str) -> Check:
    return Check(Verdict.FAILED, subject, message, remedy)


def is_sound(checks: list[Check]) -> bool:
    return all(each.verdict is not Verdict.FAILED for each in checks)


def unreachable(subject: str, error: object, remedies: dict[str, str]) -> Check:
    """With the remedy whose key is first found in the server's error."""
    cause = str(error).strip().partition("\n")[0]
    usual = f"start the server, or correct the host and port in {subject}"
    return failed(subject, cause, next((remedy for sign, remedy in remedies.items() if sign in cause), usual))


def nearest_existing(path: Path) -> Path:
    return next(each for each in (path, *path.parents) if each.exists())


def can_write(folder: Path) -> bool:
    """Or make it, if it is not there."""
    nearest = nearest_existing(folder)
    return nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)


def is_this_machine(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.startswith("/")
