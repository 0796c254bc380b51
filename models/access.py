"""What a token allows."""

from enum import StrEnum


class Access(StrEnum):
    READ = "read"
    INGEST = "ingest"
    FULL = "full"

    def allows(self, needed: Access) -> bool:
        return self in (needed, Access.FULL)
