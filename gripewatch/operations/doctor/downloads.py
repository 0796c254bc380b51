"""Whether the servers and models are at hand, and whether torch can use the GPU."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from huggingface_hub import constants

from gripewatch.operations.doctor.findings import can_write, failed, ok, warning
from gripewatch.operations.first_use.checking import Check
from gripewatch.stack.programs import installation_mark
from gripewatch.stack.servers import embedded_major
from models.errors import GripewatchError, ModelError
from models.paths import cache_folder
from models.records import ScorerChoice
from models.settings import settings
from workers.scoring.devices import has_driver
from workers.scoring.hub import INSIGHT_MODELS, blaming, folder_at_hand
from workers.scoring.scorer import DEFAULT_MODELS

_ANOTHER_CACHE = "make it writable, or set XDG_CACHE_HOME to another folder"


def download_checks(scorers: Iterable[ScorerChoice]) -> Iterator[Check]:
    if not can_write(cache_folder()):
        yield failed("downloads", f"this user cannot write in {cache_folder()}", _ANOTHER_CACHE)
        return
    if not (settings().own_database_url and settings().own_redis_url):
        yield _servers()
    yield from map(_model, sorted({choice.model or DEFAULT_MODELS[choice.name] for choice in scorers}))
    if absent := [model for model in INSIGHT_MODELS if not folder_at_hand(model)]:
        message = f"{len(absent)} of the models that describe incidents are not downloaded"
        if constants.HF_HUB_OFFLINE:
            yield warning("downloads", message, "run `gripewatch fetch-models --insight` with a network")
        else:
            yield ok("downloads", f"{message}; an incident fetches those that it needs")


def _servers() -> Check:
    try:
        mark = installation_mark(embedded_major(settings()))
    except (GripewatchError, PermissionError) as error:
        return failed("home", str(error), "run it as the home's owner, or restore a backup into a new home")
    prefix = mark.parent
    if not mark.exists():
        return warning("downloads", "Postgres and Valkey are not installed", "run `gripewatch up` once with a network")
    if not all((prefix / "bin" / program).exists() for program in ("postgres", "initdb", "valkey-server")):
        return failed("downloads", f"programs are missing from {prefix}", "delete that folder, and start again")
    return ok("downloads", f"Postgres and Valkey are in {prefix}")


def _model(model: str) -> Check:
    try:
        with blaming(model):
            if folder_at_hand(model):
                return ok("downloads", f"{model} is at hand")
    except ModelError as error:
        return failed("downloads", str(error), "correct the app's `scorer.model`, or put the model there")
    absent, remedy = f"{model} is not downloaded", "run `gripewatch fetch-models` with a network"
    if constants.HF_HUB_OFFLINE:
        return failed("downloads", f"{absent}, and HF_HUB_OFFLINE is set", remedy)
    if not can_write(Path(constants.HF_HUB_CACHE)):
        return failed("downloads", f"{absent}, and this user cannot write in {constants.HF_HUB_CACHE}", _ANOTHER_CACHE)
    return warning("downloads", absent, remedy)


def gpu_check() -> Check:
    if not has_driver():
        return ok("GPU", "there is no driver, so the CPU scores")
    import torch

    if not torch.backends.cuda.is_built():  # type: ignore[no-untyped-call]
        message = f"there is a driver, but torch {torch.__version__} is built for the CPU alone"
        return warning("GPU", message, "install a CUDA build of torch")
    remedy = "check `nvidia-smi` and CUDA_VISIBLE_DEVICES, and install the build of torch that fits the driver and card"
    if not torch.cuda.is_available():
        return warning("GPU", f"there is a driver, but torch {torch.__version__} finds no GPU that it can use", remedy)
    try:
        torch.ones(1, device="cuda").add(1).item()
    except RuntimeError as error:
        return failed("GPU", f"torch cannot compute on it: {str(error).splitlines()[0]}", remedy)
    return ok("GPU", torch.cuda.get_device_name())
