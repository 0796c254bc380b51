"""Examines a set-up, and changes nothing. What depends on a part that has failed is left unexamined."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from gripewatch.operations.doctor.downloads import download_checks, gpu_check
from gripewatch.operations.doctor.findings import can_write, failed, is_sound, ok
from gripewatch.operations.doctor.machine import disk_check, home_checks, memory_check, port_check, variable_checks
from gripewatch.operations.doctor.postgres import postgres_checks
from gripewatch.operations.doctor.redis_server import redis_checks
from gripewatch.operations.doctor.watching import watching_checks
from gripewatch.operations.first_use.checking import Check, Verdict
from gripewatch.operations.scorers import scorers_in_use
from gripewatch.operations.status import missing_parts
from gripewatch.stack.process_file import recorded_processes
from gripewatch.stack.roles import Role
from models.records import ScorerChoice
from models.redaction import redacted
from models.settings import settings


def examine(port: int, flower_port: int) -> list[Check]:
    recorded = recorded_processes(settings()) if can_write(settings().home) else []
    supervised = {each.name for each in recorded if each.process}
    with ThreadPoolExecutor() as threads:  # so that silent servers are waited for together
        gpu = threads.submit(gpu_check)
        asked = threads.submit(postgres_checks) if settings().own_database_url or supervised else None
        redis = redis_checks() if settings().own_redis_url or supervised else []
    postgres = asked.result() if asked else []
    is_readable = any(each.subject == "schema" and each.verdict is Verdict.OK for each in postgres)
    is_known = is_readable and bool(redis) and is_sound(redis) and can_write(settings().home)
    missing = missing_parts() if is_known else None
    running = supervised | (set() if missing is None else set(Role) - set(missing))
    ports = {Role.WEB: (port, "--port"), Role.FLOWER: (flower_port, "--flower-port")}
    checks = [
        *home_checks(),
        *variable_checks(),
        disk_check(),
        memory_check(bool(running)),
        *(port_check(*wanted) for role, wanted in ports.items() if role not in running),
        *download_checks(scorers_in_use() if is_readable else [ScorerChoice()]),
        gpu.result(),
        *postgres,
        *redis,
        *_roles(missing, bool(supervised), has_servers=bool(postgres and redis)),
        *(watching_checks() if is_readable else ()),
    ]
    return [replace(each, message=redacted(each.message)) for each in checks]


def _roles(missing: list[str] | None, is_supervised: bool, has_servers: bool) -> Iterator[Check]:
    """`missing` is none where the servers cannot tell."""
    if not has_servers or (not is_supervised and missing == list(Role)):
        yield failed("roles", "gripewatch is not running", "start it with `gripewatch up`")
    elif missing == []:
        yield ok("roles", "each gives signs of life")
    else:
        for role in missing or ():
            remedy = f"see {settings().logs / role}.log" if is_supervised else f"start it with `gripewatch run {role}`"
            yield failed("roles", f"{role} gives no sign of life", remedy)
