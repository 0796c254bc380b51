"""Finds a model's files: in a folder, in the cache, or on the Hugging Face hub."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from huggingface_hub import constants, snapshot_download, try_to_load_from_cache
from huggingface_hub.errors import LocalEntryNotFoundError

from models.errors import GripewatchError, ModelError
from models.paths import cache_folder
from workers.scoring.scorer import DEFAULT_MODELS

# Every model that gripewatch chooses by itself, at the commit that was measured. The adapter fits only those weights.
REVISIONS = {
    "ibm-granite/granite-embedding-107m-multilingual": "d6cffd338414d6a1c1f5decfad5fec62eebc90d5",
    "facebook/bart-large-mnli": "d7645e127eaf1aefc7862fd59a17a5aa8558b8ce",
    "cross-encoder/nli-MiniLM2-L6-H768": "b95119ce93d3e065de6214e38cd4a97b0f2f2c6d",
    "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli": "8adb042d524ecd5c26d3e3ba0e3fbcf7e2d0864c",
    "FacebookAI/roberta-base": "e2da8e2f811d1448a5b465c236feacd80ffbac7b",
}
INSIGHT_MODELS = [name for name in REVISIONS if name not in DEFAULT_MODELS.values()]
# A repository often holds the same weights in five formats.
_SMALL_FILES = ["*.json", "*.txt", "*.model"]
_WEIGHTS = ["model*.safetensors", "pytorch_model*.bin"]
_EXPORTS = ["onnx/*", "openvino/*"]

# A huge value is how people say "no timeout", but one of over 24 days overflows in the hub's HTTP client.
constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, 86_400)


def model_folder(model: str) -> Path:
    """The folder that holds `model`, downloaded if need be. A cached model causes no network call."""
    with blaming(model):
        return folder_at_hand(model) or _download(model)


def folder_at_hand(model: str) -> Path | None:
    """None if the model has yet to be downloaded."""
    if Path(model).expanduser().is_dir():
        return Path(model).expanduser().resolve()
    if model.startswith(("/", ".", "~")):
        raise FileNotFoundError("there is no such folder")
    name, revision = name_and_revision(model)
    config = try_to_load_from_cache(name, "config.json", revision=revision)
    if isinstance(config, str) and _note(model).exists() and _has_weights(Path(config).parent):
        return Path(config).parent
    return None


def name_and_revision(model: str) -> tuple[str, str | None]:
    """A name may end in `@REVISION`."""
    name, _, revision = model.partition("@")
    return name, revision or REVISIONS.get(name)


def _download(model: str) -> Path:
    name, revision = name_and_revision(model)
    for weights in _WEIGHTS:
        wanted = [*_SMALL_FILES, weights]
        try:
            folder = Path(snapshot_download(name, revision=revision, allow_patterns=wanted, ignore_patterns=_EXPORTS))
        except LocalEntryNotFoundError as error:
            cause = str(error.__cause__ or "HF_HUB_OFFLINE is set").strip().partition("\n")[0]
            raise ConnectionError(f"it is not downloaded, and the hub does not give it ({cause})") from None
        if _has_weights(folder):
            _note(model).parent.mkdir(parents=True, exist_ok=True)
            _note(model).touch()
            return folder
    raise FileNotFoundError("it has no PyTorch or safetensors weights")


def _note(model: str) -> Path:
    """The hub's cache may hold only the files that another program wanted, so a finished download is noted."""
    return cache_folder() / "downloaded" / quote("@".join(filter(None, name_and_revision(model))), safe="")


def _has_weights(folder: Path) -> bool:
    return any(any(folder.glob(pattern)) for pattern in _WEIGHTS)


@contextmanager
def blaming(model: str) -> Iterator[None]:
    """Turns whatever a library raises over a bad model into a message that names the model."""
    try:
        yield
    except GripewatchError:
        raise
    except Exception as error:
        cause = str(error).strip().split("\n")[0] or type(error).__name__
        raise ModelError(f"Cannot load the model {model}: {cause}") from error
