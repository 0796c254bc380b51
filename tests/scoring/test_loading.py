import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from transformers import AutoModel, BertConfig, DistilBertConfig

from models.errors import BadInputError, ModelError
from models.records import ScorerChoice
from tests.scoring.support import synthetic_texts
from workers.scoring.adapter import weight_changes
from workers.scoring.cores import usable_cores
from workers.scoring.cpu_encoder import CpuEncoder
from workers.scoring.loading import load_scorer, prepare_scorer
from workers.scoring.preparation import prepared_folder
from workers.scoring.torch_encoder import TorchEncoder

TINY = {"vocab_size": 250_002, "num_hidden_layers": 1, "num_attention_heads": 2, "hidden_size": 32}


@pytest.fixture
def tiny_model(tmp_path, monkeypatch, default_folder):
    """Saves a model with random weights, and moves the cache and the current directory beside it."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (tmp_path / "models").mkdir()
    (tmp_path / "models" / "__init__.py").write_text("raise SystemExit('a user\\'s own package was imported')")
    monkeypatch.chdir(tmp_path)

    def save(config):
        torch.manual_seed(0)
        AutoModel.from_config(config).save_pretrained(tmp_path / "my model")
        (tmp_path / "my model" / "tokenizer.json").symlink_to(default_folder / "tokenizer.json")
        return tmp_path / "my model"

    return save


def test_the_cached_cpu_path_is_light_silent_and_offline(scorer):
    program = """
import sys
def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise SystemExit("a network call")
sys.addaudithook(refuse)
from models.records import Feature, ScorerChoice
from workers.scoring import devices
from workers.scoring.loading import load_scorer
devices.has_gpu = lambda: False
scorer = load_scorer(ScorerChoice())
assert scorer.judge(scorer.read(["Keeps crashing"]), [1], [Feature("crashes", "it crashes")])[0].complaints
assert not {"torch", "transformers", "celery", "sqlalchemy", "pydantic"} & set(sys.modules)
"""
    child = subprocess.run([sys.executable, "-P", "-c", program], capture_output=True, text=True, check=False)
    assert (child.returncode, child.stdout, child.stderr) == (0, "", "")


def test_the_adapter_fits_the_default_model(default_folder):
    assert len(weight_changes(default_folder)) == 6 * 6


def test_a_model_in_a_folder_is_prepared_once_and_both_paths_agree_on_it(tiny_model, capfd):
    folder = tiny_model(BertConfig(intermediate_size=64, **TINY))
    with ThreadPoolExecutor(2) as threads:
        (prepared,) = set(threads.map(prepared_folder, [folder, folder]))
    assert capfd.readouterr().err.count("Preparing") == 1
    assert weight_changes(folder) == {}
    texts = synthetic_texts(10)
    full = TorchEncoder(folder, torch.device("cpu"), torch.float32).encode(texts)
    assert CpuEncoder(folder, prepared).encode(texts) == pytest.approx(full, abs=0.005)


def test_another_architecture_runs_through_torch(tiny_model):
    scorer = load_scorer(ScorerChoice(model=str(tiny_model(DistilBertConfig(hidden_dim=64, **TINY)))))
    texts = synthetic_texts(4)
    assert isinstance(scorer.encoder, TorchEncoder)
    assert scorer.encoder.encode(texts)[0] == pytest.approx(scorer.encoder.encode(texts[:1])[0], abs=1e-5)


@pytest.mark.parametrize("name", ["default", "reference"])
def test_damaged_weights_are_named_and_leave_nothing_half_made(tiny_model, tmp_path, name):
    folder = tiny_model(BertConfig(**TINY))
    (folder / "model.safetensors").write_bytes(b"not weights")
    for use in prepare_scorer, load_scorer:
        with pytest.raises(ModelError, match="my model"):
            use(ScorerChoice(name, str(folder)))
    assert not list(tmp_path.glob("cache/gripewatch/encoders/*/"))


@pytest.mark.parametrize("model", ["/no/such/folder", "not a model name"])
def test_a_missing_model_is_named(model):
    with pytest.raises(ModelError, match=model):
        load_scorer(ScorerChoice(model=model))


def test_an_embedding_model_is_no_entailment_model(default_folder):
    with pytest.raises(ModelError, match="not an entailment model"):
        load_scorer(ScorerChoice("reference", str(default_folder)))


@pytest.mark.parametrize(
    "choice",
    [
        ScorerChoice("best"),
        ScorerChoice(template="About {name}"),
        *(ScorerChoice("reference", template=text) for text in ("About {}", "About {label}", "About it", "{name")),
    ],
)
def test_a_wrong_choice_is_bad_input(choice):
    with pytest.raises(BadInputError):
        load_scorer(choice)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, 64),
        ({"cpu.max": "max 100000"}, 64),
        ({"cpu.max": "250000 100000"}, 3),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 64),
        ({"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"}, 1),
    ],
)
def test_threads_respect_a_containers_limit(tmp_path, monkeypatch, files, expected):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    (tmp_path / "cpu").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    assert usable_cores(tmp_path) == expected
