from collections import Counter
from typing import Any

from gripewatch.cli import insight_options
from gripewatch.cli.options import (
    Columns,
    DayFirst,
    Encoding,
    Examples,
    Features,
    File,
    LearnerName,
    Model,
    ScorerName,
    SingleLabel,
    Template,
    Timezone,
    open_file,
)
from gripewatch.cli.teaching import teaching
from gripewatch.console import say, show_json_lines
from gripewatch.operations.scoring import chunk_size, findings_for
from models.records import Finding, Intent, Learner, Review, ScorerChoice
from workers.scoring.loading import load_scorer


def score(
    file: File,
    features: Features,
    scorer_name: ScorerName = "default",
    model: Model = None,
    template: Template = None,
    single_label: SingleLabel = False,
    examples: Examples = None,
    learner: LearnerName = Learner.HEAD,
    intents: insight_options.Intents = False,
    intent_template: insight_options.IntentTemplate = None,
    intent_words: insight_options.IntentWords = None,
    intent_model: insight_options.IntentModel = None,
    columns: Columns = None,
    timezone: Timezone = None,
    day_first: DayFirst = None,
    encoding: Encoding = None,
) -> None:
    """Print the features that each review complains about, as JSON Lines in the file's order."""
    from models.features import load_features

    label_set = load_features(features)
    teach, taught = teaching(examples, label_set, learner), None
    intents_of = insight_options.intent_reading(intents, intent_template, intent_words or [], intent_model)
    with open_file(file, columns, timezone, day_first, encoding, timed=False) as opened:
        scorer = load_scorer(ScorerChoice(scorer_name, model, template, single_label))
        reviews, complaints = 0, Counter[str]()
        for chunk in opened.chunks(chunk_size(scorer_name), "Scoring"):
            taught = taught or teach(scorer, chunk)
            findings = findings_for(scorer, [(review.text, review.rating) for review in chunk], taught)
            show_json_lines(map(_line, chunk, findings, intents_of([review.text for review in chunk]), strict=True))
            reviews += len(chunk)
            complaints.update(complaint.feature for finding in findings for complaint in finding.complaints)
        commonest = ", ".join(f"{feature} {count:,}" for feature, count in complaints.most_common(5))
        say(f"Reviews: {reviews:,}. Complaints: {complaints.total():,}" + (f" ({commonest})." if commonest else "."))


def _line(review: Review, finding: Finding, intent: Intent | None) -> dict[str, Any]:
    return {
        "id": review.id,
        "complaints": [complaint.feature for complaint in finding.complaints],
        "scores": {complaint.feature: round(complaint.score, 3) for complaint in finding.complaints},
        "complains": finding.complains,
        "language": finding.language,
    } | ({"intent": intent} if intent else {})
