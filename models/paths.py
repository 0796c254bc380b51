"""Where downloads are kept, once for each user and outside any home."""

from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    return user_cache_path("gripewatch")
