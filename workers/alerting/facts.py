"""What a notice says of an incident."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import bdtrc

from models.records import ALL_COMPLAINTS, CATCH_ALLS, NO_FEATURE
from workers.alerting.history import Complaints, History, Split
from workers.alerting.incidents import Incident
from workers.alerting.periods import HOUR, Ints, moment
from workers.alerting.series import Baseline, Series
from workers.alerting.spikes import Spike, baseline_after, complaints_in, group_of, joined, strongest_stretch

QUOTES = 3
_QUOTE_LENGTH = 300
_QUOTE_CANDIDATES = 12
_SHARES_SHOWN = 5

# Given review ids and a feature: each review's text, where its complaint starts, and its stars.
Quoter = Callable[[Sequence[int], str], dict[int, tuple[str, int, int | None]]]


def incident_facts(
    history: History, incident: Incident, others: Sequence[Incident], at: int, quoter: Quoter
) -> dict[str, Any]:
    """As known at the time `at`. The headline figures are those of its largest named spike."""
    spikes = joined([each for each in incident.spikes if each.found_at <= at and each.feature in history.features])
    past = [spike for other in others for spike in other.spikes]
    measured = [(spike, *measure(history, spike, past, at)) for spike in spikes]
    measured.sort(key=lambda each: (each[0].feature in CATCH_ALLS, each[2] - len(each[1].at)))
    lead, complaints, expected = measured[0]
    newest = int(complaints.at[-1]) if len(complaints.at) else lead.found_at
    shares = {split: shares_by(history, split, complaints.review, lead.onset, newest) for split in Split}
    named = [spike.feature for spike, _, _ in measured if spike.feature not in CATCH_ALLS]
    return {
        "features": named or _commonest_features(history, complaints.review),
        "lead": lead.feature,
        "observed": len(complaints.at),
        "expected": round(expected, 2),
        "onset": moment(lead.onset).isoformat(),
        "newest_complaint_at": moment(newest).isoformat(),
        "spikes": [
            {
                "feature": spike.feature,
                "observed": len(mine.at),
                "expected": round(usual, 2),
                "onset": moment(spike.onset).isoformat(),
            }
            for spike, mine, usual in measured
        ],
        "versions": shares[Split.VERSION][:_SHARES_SHOWN],
        "confined_to": _confinement(lead, shares, len(complaints.at)),
        "quotes": _quotes(history, lead.feature, complaints, quoter),
    }


def measure(history: History, spike: Spike, past: Sequence[Spike], at: int) -> tuple[Complaints, float]:
    """The spike's complaints without the ordinary ones that trail it, and how many would be usual."""
    series = Series(history, spike.feature)
    baseline = usual_baseline(spike, past)

    def expected_until(end: int) -> float:
        span = np.array([min(spike.onset - 1, end - HOUR)]), np.array([end])
        return float(series.weigh(*span, baseline, spike.split, group_of(series, spike)).expected[0])

    complaints = complaints_in(series, spike, at)
    if not len(complaints.at):  # every one was edited away
        return complaints, expected_until(spike.found_at)
    last = int(complaints.at[-1])
    usual = expected_until(last) / max(last - spike.onset, HOUR)
    end = max(int(complaints.at[strongest_stretch(complaints.at - spike.onset, usual)]), spike.found_at)
    return complaints.between(0, end), expected_until(end)


def usual_baseline(spike: Spike, past: Sequence[Spike], end: int | None = None) -> Baseline:
    before = [each for each in past if each.feature == spike.feature and each.found_at < spike.found_at]
    return replace(baseline_after(before), shortest=1, end=end)


def _commonest_features(history: History, reviews: Ints) -> list[str]:
    """The best names for a spike that no single feature showed."""
    counts = Counter({name: int(np.isin(each.review, reviews).sum()) for name, each in history.complaints.items()})
    common = [name for name, count in counts.most_common() if name not in CATCH_ALLS and count >= len(reviews) / 5]
    return common[:3] or [NO_FEATURE if counts[NO_FEATURE] > len(reviews) / 2 else ALL_COMPLAINTS]


def shares_by(history: History, split: Split, reviews: Ints, start: int, end: int) -> list[dict[str, Any]]:
    codes = history.codes[split]
    everyone = codes[slice(*history.at.searchsorted([start - 1, end], "right"))]
    return [
        {
            split.value: history.names[split][code],
            "complaints": count,
            "share_of_complaints": round(count / len(reviews), 3),
            "share_of_reviews": round(int((everyone == code).sum()) / max(len(everyone), 1), 3),
        }
        for code, count in Counter(codes[reviews].tolist()).most_common()
        if code >= 0
    ]


def _confinement(lead: Spike, shares: dict[Split, list[dict[str, Any]]], observed: int) -> dict[str, str]:
    """The source, version or language that has most of the complaints, and far fewer of the reviews."""
    confined = {str(lead.split): lead.value} if lead.split and lead.value else {}
    for split, ranked in shares.items():
        for top in ranked[:1]:
            if (
                top["share_of_complaints"] >= 0.75
                and bdtrc(top["complaints"] - 1, observed, top["share_of_reviews"]) < 0.02
            ):
                confined[split.value] = top[split.value]
    return confined


def _quotes(history: History, feature: str, complaints: Complaints, quoter: Quoter) -> list[dict[str, Any]]:
    surest = complaints.review[np.argsort(-complaints.score, kind="stable")[:_QUOTE_CANDIDATES]]
    found = quoter(history.ids[surest].tolist(), feature if feature not in CATCH_ALLS else NO_FEATURE)
    quotes, seen = [], Counter[str]()
    for review in surest:
        if history.ids[review] not in found:
            continue
        text, start, rating = found[history.ids[review]]
        version = history.codes[Split.VERSION][review]
        quote = {
            "text": _excerpt(text, start),
            "rating": rating,
            "version": history.names[Split.VERSION][version] if version >= 0 else None,
            "written_at": moment(int(history.at[review])).isoformat(),
        }
        quotes.append((seen[text], quote))
        seen[text] += 1
    return [quote for _, quote in sorted(quotes, key=lambda each: each[0])[:QUOTES]]


def _excerpt(text: str, start: int) -> str:
    if len(text) <= _QUOTE_LENGTH:
        return text
    start = 0 if start < _QUOTE_LENGTH // 2 else start
    return "…" * (start > 0) + text[start : start + _QUOTE_LENGTH].strip() + "…" * (start + _QUOTE_LENGTH < len(text))
