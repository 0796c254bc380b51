from collections import Counter
from typing import Any

from gripewatch.cli.options import (
    Columns,
    DayFirst,
    Encoding,
    Features,
    File,
    Model,
    ScorerName,
    SingleLabel,
    Template,
    Timezone,
    open_file,
)
from gripewatch.console import say, show_json_lines
from gripewatch.operations.scoring import chunk_size, findings_for
from models.records import Finding, Review, ScorerChoice
from workers.scoring.loading import load_scorer


def score(
    file: File,
    features: Features,
    scorer_name: ScorerName = "default",
    model: Model = None,
    template: Template = None,
    single_label: SingleLabel = False,
    columns: Columns = None,
    timezone: Timezone = None,
    day_first: DayFirst = None,
    encoding: Encoding = None,
) -> None:
    """Print the features that each review complains about, as JSON Lines in the file's order."""
    from models.features import load_features

    label_set = load_features(features)
    with open_file(file, columns, timezone, day_first, encoding, timed=False) as opened:
        scorer = load_scorer(ScorerChoice(scorer_name, model, template, single_label))
        reviews, complaints = 0, Counter[str]()
        for chunk in opened.chunks(chunk_size(scorer_name), "Scoring"):
            findings = findings_for(scorer, [(review.text, review.rating) for review in chunk], label_set)
            show_json_lines(map(_line, chunk, findings))
            reviews += len(chunk)
            complaints.update(complaint.feature for finding in findings for complaint in finding.complaints)
        commonest = ", ".join(f"{feature} {count:,}" for feature, count in complaints.most_common(5))
        say(f"Reviews: {reviews:,}. Complaints: {complaints.total():,}" + (f" ({commonest})." if commonest else "."))


def _line(review: Review, finding: Finding) -> dict[str, Any]:
    return {
        "id": review.id,
        "complaints": [complaint.feature for complaint in finding.complaints],
        "scores": {complaint.feature: round(complaint.score, 3) for complaint in finding.complaints},
        "complains": finding.complains,
        "language": finding.language,
    }
