"""Finds a model's files: in a folder, in the cache, or on the Hugging Face hub."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from huggingface_hub import snapshot_download, try_to_load_from_cache

from models.errors import GripewatchError, ModelError
from models.paths import cache_folder

# A repository often holds the same weights in five formats.
_SMALL_FILES = ["*.json", "*.txt", "*.model"]
_WEIGHTS = ["model*.safetensors", "pytorch_model*.bin"]
_EXPORTS = ["onnx/*", "openvino/*"]


def model_folder(model: str) -> Path:
    """The folder that holds `model`, downloaded if need be. A cached model causes no network call."""
    if Path(model).expanduser().is_dir():
        return Path(model).expanduser().resolve()
    with blaming(model):
        if model.startswith(("/", ".", "~")):
            raise FileNotFoundError("there is no such folder")
        # The hub's cache may hold only the files that another program wanted, so a finished download is noted.
        note = cache_folder() / "downloaded" / quote(model, safe="")
        config = try_to_load_from_cache(model, "config.json")
        if note.exists() and isinstance(config, str) and _has_weights(Path(config).parent):
            return Path(config).parent
        for weights in _WEIGHTS:
            folder = Path(snapshot_download(model, allow_patterns=[*_SMALL_FILES, weights], ignore_patterns=_EXPORTS))
            if _has_weights(folder):
                note.parent.mkdir(exist_ok=True)
                note.touch()
                return folder
        raise FileNotFoundError("it has no PyTorch or safetensors weights")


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
