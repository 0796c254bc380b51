"""What is measured of a side. Each measure is meant to run in a fresh process."""

import contextlib
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.scoring.data import ReviewSet
from benchmarks.scoring.sides import SIDES, Side, best_tally
from models.records import Feature, ScorerChoice
from workers.scoring.cores import usable_cores
from workers.scoring.encoder import Tokeniser, pools_first_token, read_config
from workers.scoring.evaluation import Tally
from workers.scoring.hub import model_folder
from workers.scoring.loading import load_scorer
from workers.scoring.passages import split_passages
from workers.scoring.scorer import DEFAULT_MODELS


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _side(name: str, reviews: ReviewSet, timing: bool, model: str | None) -> Side:
    with contextlib.redirect_stdout(sys.stderr):
        return SIDES[name](reviews.features, timing, **({"model": model} if name == "default" else {}))


def speed(name: str, reviews: ReviewSet, model: str | None) -> tuple[float, int, float]:
    """Warm reviews a second at the side's best batch size, that size, and its peak memory in GB."""
    side = _side(name, reviews, True, model)
    trial = reviews.sample(max(1, len(reviews.texts) // 8))
    side.scores(reviews.sample(1), side.batch_sizes[0])
    batch_size = min(side.batch_sizes, key=lambda size: seconds(partial(side.scores, trial, size)))
    rate = len(reviews.texts) / seconds(partial(side.scores, reviews, batch_size))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return rate, batch_size, peak / 1e9


def accuracy(name: str, sets: list[ReviewSet], model: str | None) -> list[Tally]:
    """The sets share their features."""
    side = _side(name, sets[0], False, model)
    return [best_tally(side.scores(each, side.batch_sizes[0]), each, side.threshold) for each in sets]


def whole_process(stream: Path, model: str | None) -> float:
    program = Path(sys.executable).with_name("gripewatch")
    command = [program, "score", stream / "reviews.jsonl.gz", "--features", stream / "features.yaml"]
    command += ["--model", model] if model else []
    return seconds(partial(subprocess.run, command, check=True, capture_output=True))


def label_set_costs(reviews: ReviewSet, model: str | None) -> tuple[float, float]:
    """The time at 200 features over that at 20, and the rate of rescoring over that of scoring. Preparation counts."""
    scorer = load_scorer(ScorerChoice(model=model))
    readings: list[bytes] = []
    reading = seconds(lambda: readings.extend(scorer.read(reviews.texts)))

    def judging(features: list[Feature]) -> float:
        return seconds(partial(scorer.judge, readings, reviews.ratings, features))

    places = ("", " on a tablet", " at work", " when abroad", " on older phones")
    many = [Feature(each.name + place, each.definition + place) for place in places for each in reviews.features]
    growth = (reading + judging(many[:200])) / (reading + judging(many[:20]))
    reworded = [replace(reviews.features[0], definition="it stops working"), *reviews.features[1:]]
    return growth, (reading + judging(reviews.features)) / judging(reworded)


def arithmetic(reviews: ReviewSet, model: str | None) -> tuple[float, float]:
    """The model's multiply-adds for the average review, and the most that the cores do in a second in int8."""
    import onnxruntime
    from onnx import TensorProto, helper, numpy_helper

    folder = model_folder(model or DEFAULT_MODELS["default"])
    config = read_config(folder)
    passages = [text[start:end] for text in reviews.texts for start, end in split_passages(text)]
    lengths = np.array([len(ids) for ids in Tokeniser(folder)(passages)])
    width, layers = config["hidden_size"], config["num_hidden_layers"]
    keys_and_values = 2 * width**2
    the_rest = 2 * width**2 + 2 * width * config["intermediate_size"] + 2 * width * lengths
    token_layers = lengths * (layers - 1) + 1 if pools_first_token(folder) else lengths * layers
    needed = (keys_and_values * lengths * layers + the_rest * token_layers).sum() / len(reviews.texts)

    size = 768  # the product fits in the second-level cache
    graph = helper.make_graph(
        [helper.make_node("MatMulInteger", ["left", "right"], ["product"])],
        "peak",
        [helper.make_tensor_value_info("left", TensorProto.UINT8, [size, size])],
        [helper.make_tensor_value_info("product", TensorProto.INT32, [size, size])],
        [numpy_helper.from_array(np.ones((size, size), np.int8), "right")],
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    product = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)
    run = partial(onnxruntime.InferenceSession(product.SerializeToString(), options).run, None)
    inputs = {"left": np.ones((size, size), np.uint8)}
    return float(needed), usable_cores() * size**3 / min(seconds(partial(run, inputs)) for _ in range(300))


def share_cores() -> None:
    """Gives every side's libraries the same number of threads."""
    os.environ["OMP_NUM_THREADS"] = str(usable_cores())
