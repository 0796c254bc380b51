"""Changes a role from outside, for a benchmark. The product has no switch for any of this."""

import os
from pathlib import Path

POISON = "This review kills the scorer."


def tampered(**changes):
    """The environment in which roles start with these functions of `sitecustomize` applied."""
    path = os.pathsep.join(filter(None, [str(Path(__file__).parent), os.environ.get("PYTHONPATH")]))
    return {"PYTHONPATH": path} | {f"TAMPER_{name.upper()}": str(value) for name, value in changes.items()}
