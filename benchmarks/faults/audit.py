"""What must hold at the end of a fault run. Each check gives its complaints."""

import re
from collections import Counter
from itertools import groupby

from benchmarks.scratch import sql
from benchmarks.tampering import POISON
from gripewatch.demo.reviews import FEATURES
from gripewatch.operations.scoring import findings_for
from gripewatch.operations.status import app_statuses
from models.records import NO_FEATURE, Feature, ScorerChoice
from workers.scoring.loading import loaded_scorer

_REVIEWS = """
    SELECT external_id, text, (SELECT array_agg(state) FROM scores WHERE review_id = reviews.id),
        ARRAY(SELECT feature FROM complaints WHERE review_id = reviews.id AND feature <> :none ORDER BY 1)
    FROM reviews JOIN apps ON apps.id = app_id WHERE name = :app
"""
_COUNTED = """
    SELECT reviews, complaints FROM daily_counts JOIN label_sets ON label_sets.id = label_set_id
    JOIN apps ON apps.id = app_id WHERE name = :app AND daily_counts.version IS NULL
"""


def reviews_count_once(app, accepted):
    """Against what the client sent, and what the bare scorer finds in it."""
    features = [Feature(**each) for each in FEATURES]
    pairs = [(each["text"], each["rating"]) for each in accepted.values()]
    expected, complaints = Counter(), Counter()
    for key, (text, _), finding in zip(
        accepted, pairs, findings_for(loaded_scorer(ScorerChoice()), pairs, features), strict=True
    ):
        found = () if text == POISON else tuple(sorted(each.feature for each in finding.complaints))
        expected[key, text, ("failed" if text == POISON else "scored",), found] += 1
        complaints.update(found)
    rows = sql(_REVIEWS, app=app, none=NO_FEATURE)
    stored = Counter((key, text, tuple(states or ()), tuple(found)) for key, text, states, found in rows)
    for name, difference in ("missing", expected - stored), ("surplus", stored - expected):
        if difference:
            yield f"{app}: {difference.total()} {name}, such as {next(iter(difference))}"

    scored = sum(text != POISON for text, _ in pairs)
    (status,) = app_statuses(app)
    if (shown := (status["reviews"], status["scored"], status["waiting"])) != (len(pairs), scored, 0):
        yield f"{app}: status shows {shown} for {len(pairs)} reviews"
    days = sql(_COUNTED, app=app)
    by_day = Counter({each.name: sum(day.get(each.name, 0) for _, day in days) for each in features})
    if (sum(reviews for reviews, _ in days), by_day) != (scored, complaints):
        yield f"{app}: the daily counts are {by_day}, not {complaints}"


def one_incident_for_each_spike(spikes):
    """`spikes` gives each app's feature."""
    opened = sql("SELECT name, facts ->> 'lead' FROM incidents JOIN apps ON apps.id = app_id")
    if Counter(map(tuple, opened)) != Counter(spikes.items()):
        yield f"the spikes were {spikes}, and the incidents {opened}"


def every_notice_arrived(name, channel, spikes):
    """A notice may come twice, but then under one key."""
    taken = dict(channel.taken)
    decided = {str(key) for (key,) in sql("SELECT key FROM deliveries WHERE channel = :name", name=name)}
    if decided != taken.keys():
        yield f"{name}: {len(decided - taken.keys())} notices are missing, and {len(taken.keys() - decided)} unknown"
    for app in spikes:
        told = [
            (key, body["type"])
            for key, body in channel.taken
            if body["data"]["app"] == app and re.match(r"incident\.(?!updated)", body["type"])
        ]
        if [kind for (_, kind), _ in groupby(told)] != ["incident.opened", "incident.resolved"]:
            yield f"{name}: of {app} it heard {told}"
