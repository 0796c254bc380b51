from pathlib import Path
from typing import Annotated

import typer

from gripewatch.cli.options import AsJson, Examples, Features, LearnerName, Model, ScorerName, SingleLabel, Template
from gripewatch.cli.teaching import teaching
from gripewatch.console import progress_bar, show, show_json, show_table
from gripewatch.operations.scoring import chunk_size, findings_for
from models.records import Learner, ScorerChoice
from workers.scoring import evaluation
from workers.scoring.loading import load_scorer


def evaluate(
    file: Annotated[Path, typer.Argument(help='JSON Lines of {"text", "complaints": [feature names]}.')],
    features: Features,
    truth: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help='Take the labels from JSON Lines of {"id", "complaints"} instead.'),
    ] = None,
    as_json: AsJson = False,
    scorer_name: ScorerName = "default",
    model: Model = None,
    template: Template = None,
    single_label: SingleLabel = False,
    examples: Examples = None,
    learner: LearnerName = Learner.HEAD,
) -> None:
    """Measure the scorer on reviews that you labelled: precision and recall, by feature and by language."""
    from gripewatch.operations.evaluating import read_labelled
    from models.features import load_features

    label_set = load_features(features)
    labelled = read_labelled(file, truth, label_set)
    reviews, teach = [each.review for each in labelled], teaching(examples, label_set, learner)
    scorer = load_scorer(ScorerChoice(scorer_name, model, template, single_label))
    findings, size = [], chunk_size(scorer_name)
    taught = teach(scorer, reviews[:size])
    with progress_bar("Scoring") as progress:
        for start in range(0, len(labelled), size):
            findings += findings_for(
                scorer, [(review.text, review.rating) for review in reviews[start : start + size]], taught
            )
            progress(len(findings) / len(labelled))
    result = evaluation.evaluate(findings, [each.truth for each in labelled])

    groups = {"features": result.by_feature, "languages": result.by_language}
    if as_json:
        by_group = {
            group: {name: _figures(tally) for name, tally in tallies.items()} for group, tallies in groups.items()
        }
        show_json({"reviews": len(labelled), "overall": _figures(result.overall)} | by_group)
        return
    for group, tallies in (groups | {"overall": {f"{len(labelled):,} reviews": result.overall}}).items():
        rows = [(name, *(f"{figure:g}" for figure in _figures(tally).values())) for name, tally in tallies.items()]
        show_table((group.capitalize(), "Labelled", "Precision", "Recall", "F1"), rows)
        show()


def _figures(tally: evaluation.Tally) -> dict[str, float]:
    rates = {name: round(getattr(tally, name), 3) for name in ("precision", "recall", "f1")}
    return {"labelled": tally.hit + tally.missed} | rates
