"""The GPU's code, run on the CPU with the real weights."""

import numpy as np
import pytest
import torch

from tests.scoring.support import FEATURES, named, synthetic_texts
from workers.scoring.embedding_scorer import EmbeddingScorer
from workers.scoring.encoder import Tokeniser
from workers.scoring.evaluation import Truth, evaluate
from workers.scoring.torch_encoder import TorchEncoder

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def encoder(default_folder):
    return TorchEncoder(default_folder, CPU, torch.float32)


def agreement(first, second, texts, ratings, features):
    expected, found = (each.judge(each.read(texts), ratings, features) for each in (first, second))
    return evaluate(found, [Truth(named(finding)) for finding in expected]).overall


def test_complaints_match_the_cpu_paths_on_real_reviews(scorer, encoder, labelled):
    reviews = labelled("health-en")
    other = EmbeddingScorer(encoder, scorer.heads)
    assert agreement(scorer, other, reviews.texts, reviews.ratings, reviews.features).f1 >= 0.97


def test_complaints_match_in_half_precision_while_memory_runs_out(scorer, default_folder):
    encoder = TorchEncoder(default_folder, CPU, torch.float16)
    refused = []

    def small_memory(module, arguments, inputs):
        if inputs["input_ids"].numel() > 400:
            refused.append(inputs["input_ids"].numel())
            raise torch.OutOfMemoryError("CUDA out of memory")

    encoder.model.register_forward_pre_hook(small_memory, with_kwargs=True)
    tally = agreement(scorer, EmbeddingScorer(encoder, scorer.heads), synthetic_texts(400), [None] * 400, FEATURES)
    assert 1 <= len(refused) <= 3
    assert tally.hit > 30
    assert tally.f1 >= 0.97


def test_memory_too_small_for_one_passage_is_an_error(encoder):
    def no_memory(batch):
        raise torch.OutOfMemoryError("CUDA out of memory")

    with pytest.raises(torch.OutOfMemoryError):
        type(encoder.batcher)(CPU).run([5, 9, 7], no_memory)


def test_packed_passages_do_not_see_each_other_and_have_no_padding(encoder, default_folder):
    texts = synthetic_texts(8)
    sizes = []
    with encoder.model.register_forward_pre_hook(
        lambda module, arguments, inputs: sizes.append(inputs["input_ids"].numel()), with_kwargs=True
    ):
        together = encoder.encode(texts)
    assert sum(sizes) == sum(map(len, Tokeniser(default_folder)(texts)))
    assert np.allclose(together, [encoder.encode([text])[0] for text in texts], atol=1e-5)


def test_int8_stays_close_to_full_precision(scorer, encoder):
    texts = synthetic_texts(60)
    assert (scorer.encoder.encode(texts) * encoder.encode(texts)).sum(axis=1).min() > 0.98
