"""Times the torch encoder against `SentenceTransformer.encode`, with no network and no data.

python -m benchmarks.scoring.gpu

The model has the default one's shape and random weights, and the reviews are synthetic. With no GPU it runs on
the CPU in full precision, which shows only that it works.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

import torch
from tokenizers import Tokenizer, models, pre_tokenizers, trainers
from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

from benchmarks.scoring.measures import seconds
from workers.scoring.passages import split_passages
from workers.scoring.synthetic.corpus import read_corpus
from workers.scoring.synthetic.reviews import Composer
from workers.scoring.torch_encoder import TorchEncoder

_SHAPE = {"hidden_size": 384, "num_hidden_layers": 6, "num_attention_heads": 12, "intermediate_size": 1536}


def write_random_model(folder: Path, texts: list[str]) -> None:
    tokenizer = Tokenizer(models.BPE(unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.train_from_iterator(texts, trainers.BpeTrainer(special_tokens=["[PAD]", "[UNK]"], show_progress=False))
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="[PAD]").save_pretrained(folder)
    BertModel(BertConfig(vocab_size=tokenizer.get_vocab_size(), **_SHAPE)).save_pretrained(folder)


def main() -> None:
    from sentence_transformers import SentenceTransformer

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reviews", type=int, default=50_000)
    count = parser.parse_args().reviews
    composer = Composer(read_corpus())
    texts = [" ".join(composer.review().text for _ in range(1 + index % 3)) for index in range(count)]
    device, dtype = ("cuda", torch.float16) if torch.cuda.is_available() else ("cpu", torch.float32)

    with tempfile.TemporaryDirectory() as scratch:
        write_random_model(Path(scratch), texts)
        encoder = TorchEncoder(Path(scratch), torch.device(device), dtype)
        peer = SentenceTransformer(scratch, device=device).to(dtype)

    def ours() -> None:
        encoder.encode([text[start:end] for text in texts for start, end in split_passages(text)])

    runs = {
        "ours": [ours, ours],
        "peer": [partial(peer.encode, texts, batch_size=size) for size in (32, 32, 256, 1024)],
    }
    rates = {name: count / min(map(seconds, own)) for name, own in runs.items()}  # the first run warms up
    print(f"{device}, {dtype}: ours {rates['ours']:,.0f} reviews a second, SentenceTransformer {rates['peer']:,.0f}")
    print(f"{rates['ours'] / rates['peer']:.2f} times")


if __name__ == "__main__":
    main()
