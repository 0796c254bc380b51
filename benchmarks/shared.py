"""Where the real data lies: beside the checkout, and never in it."""

from pathlib import Path

SHARED = Path(__file__).parents[2] / "shared"
STREAMS = SHARED / "data" / "streams"
