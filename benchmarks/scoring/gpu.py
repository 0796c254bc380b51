"""Checks and times the GPU path, with no network.

python -m benchmarks.scoring.gpu [--model FOLDER SET...]

The encoder runs beside `SentenceTransformer.encode`, on synthetic reviews and on random weights in the default model's
shape. Given a model and folders of reviews, the whole scorer runs beside its CPU path too. With no GPU, the CPU stands
in for it, which shows only that the benchmark works.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

import torch
from tokenizers import Tokenizer, models, pre_tokenizers, trainers
from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

from benchmarks.scoring.data import ReviewSet, read_set
from benchmarks.scoring.measures import seconds
from models.records import Finding
from workers.scoring.cores import usable_cores
from workers.scoring.devices import open_encoder
from workers.scoring.embedding_scorer import EmbeddingScorer
from workers.scoring.evaluation import Truth, evaluate
from workers.scoring.heads import Heads
from workers.scoring.passages import split_passages
from workers.scoring.preparation import prepared_folder
from workers.scoring.scorer import Scorer
from workers.scoring.synthetic.corpus import read_corpus
from workers.scoring.synthetic.reviews import Composer
from workers.scoring.torch_encoder import TorchEncoder

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
DTYPE = torch.float16 if DEVICE.type == "cuda" else torch.float32
_BATCHES = 170, 680, 5000  # about a live batch, one of the backfill, and a large one
_SHAPE = {"hidden_size": 384, "num_hidden_layers": 6, "num_attention_heads": 12, "intermediate_size": 1536}


def write_random_model(folder: Path, texts: list[str]) -> None:
    tokenizer = Tokenizer(models.BPE(unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.train_from_iterator(texts, trainers.BpeTrainer(special_tokens=["[PAD]", "[UNK]"], show_progress=False))
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="[PAD]").save_pretrained(folder)
    BertModel(BertConfig(vocab_size=tokenizer.get_vocab_size(), **_SHAPE)).save_pretrained(folder)


def encoder_beside_its_peer(count: int) -> None:
    from sentence_transformers import SentenceTransformer

    composer = Composer(read_corpus())
    texts = [" ".join(composer.review().text for _ in range(1 + index % 3)) for index in range(count)]
    with tempfile.TemporaryDirectory() as scratch:
        write_random_model(Path(scratch), texts)
        encoder = TorchEncoder(Path(scratch), DEVICE, DTYPE)
        peer = SentenceTransformer(scratch, device=DEVICE.type).to(DTYPE)

    def ours() -> None:
        encoder.encode([text[start:end] for text in texts for start, end in split_passages(text)])

    runs = {
        "ours": [ours, ours],
        "peer": [partial(peer.encode, texts, batch_size=size) for size in (32, 32, 256, 1024)],
    }
    rates = {name: count / min(map(seconds, own)) for name, own in runs.items()}  # the first run warms up
    print(f"the encoder: {rates['ours']:,.0f} reviews a second, SentenceTransformer {rates['peer']:,.0f}", end="; ")
    print(f"{rates['ours'] / rates['peer']:.2f} times")


def scorer_beside_the_cpu_path(folder: Path, sets: list[Path]) -> None:
    heads = Heads.load(prepared := prepared_folder(folder))
    scorers = {
        f"{DEVICE.type}, {DTYPE}": EmbeddingScorer(TorchEncoder(folder, DEVICE, DTYPE), heads),
        f"{usable_cores()} cores, int8": EmbeddingScorer(open_encoder(folder, prepared, gpu=False), heads),
    }
    for path in sets:
        reviews, sides = read_set(path), []
        for name, scorer in scorers.items():
            sides.append(found := in_batches(scorer, reviews, _BATCHES[-1]))
            rates = [len(found) / seconds(partial(in_batches, scorer, reviews, size)) for size in _BATCHES]
            speed = ", ".join(f"{rate:,.0f} in {size:,}s" for rate, size in zip(rates, _BATCHES, strict=True))
            accuracy = f"; F1 {evaluate(found, reviews.truths).overall.f1:.3f}" if reviews.truths else ""
            print(f"{path.name} on {name}: reviews a second, {speed}{accuracy}")
        on_the_cpu = [Truth({each.feature for each in finding.complaints}) for finding in sides[1]]
        print(f"{path.name}: their complaints match at an F1 of {evaluate(sides[0], on_the_cpu).overall.f1:.3f}")
    if DEVICE.type == "cuda":
        print(f"GPU memory: {torch.cuda.max_memory_reserved() / 1e9:.1f} GB reserved at the peak")


def in_batches(scorer: Scorer, reviews: ReviewSet, size: int) -> list[Finding]:
    parts = (slice(start, start + size) for start in range(0, len(reviews.texts), size))
    return [
        finding
        for part in parts
        for finding in scorer.judge(scorer.read(reviews.texts[part]), reviews.ratings[part], reviews.features)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reviews", type=int, default=50_000)
    parser.add_argument("--model", type=Path, help="the folder of an embedding model")
    parser.add_argument("sets", type=Path, nargs="*", help="folders with reviews and features")
    options = parser.parse_args()
    print(torch.cuda.get_device_name() if DEVICE.type == "cuda" else "no GPU", "with torch", torch.__version__)
    if options.model:
        scorer_beside_the_cpu_path(options.model.resolve(), options.sets)
    encoder_beside_its_peer(options.reviews)


if __name__ == "__main__":
    main()
