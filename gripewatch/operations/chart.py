"""Draws a replay: complaints over time with our pages, and below them when the rivals would have paged."""

from collections import Counter
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from models.errors import BadInputError
from models.records import ALL_COMPLAINTS
from workers.alerting.periods import DAY
from workers.alerting.replay import Replay

_FEATURES_DRAWN = 5
_BLUE, _RED, _GREY = "#3b6ea5", "#c8372d", "#666666"


def draw_replay(replay: Replay, path: Path) -> None:
    leads = Counter(incident["lead"] for incident in replay.incidents if incident["lead"] != ALL_COMPLAINTS)
    features = [ALL_COMPLAINTS, *(name for name, _ in leads.most_common(_FEATURES_DRAWN))]
    # A feature's name is text, even with dollar signs in it.
    with rc_context({"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}):
        figure = Figure(figsize=(12, 2.4 + 1.3 * len(features)), layout="constrained")
        figure.suptitle("Complaints a day, and the pages that would have been sent (▼)")
        *rows, strip = figure.subplots(len(features) + 1, sharex=True, height_ratios=[*[1] * len(features), 1.5])
        for axes, feature in zip(rows, features, strict=True):
            _draw_feature(axes, replay, feature)
        _draw_pages(strip, replay)
        try:
            figure.savefig(path, dpi=120)
        except OSError as error:
            raise BadInputError(f"{path}: {error.strerror}") from None


def _draw_feature(axes: Axes, replay: Replay, feature: str) -> None:
    first, last = replay.history.at[[0, -1]] // DAY
    daily = np.bincount(np.maximum(replay.history.complaints[feature].at // DAY - first, 0), minlength=last - first + 1)
    axes.stairs(daily, np.arange(first, first + len(daily) + 1), fill=True, color=_BLUE, edgecolor=_BLUE, linewidth=0.6)
    pages = [
        at / DAY
        for at, each in zip(replay.pages, replay.incidents, strict=True)
        if feature == ALL_COMPLAINTS or feature in each["features"]
    ]
    axes.plot(pages, [1.12 * daily.max()] * len(pages), "v", color=_RED, markersize=6)
    axes.set_ylim(0, max(1.25 * daily.max(), 1))
    axes.set_title(feature, loc="left", fontsize=10)


def _draw_pages(axes: Axes, replay: Replay) -> None:
    pages = {"gripewatch": replay.pages} | {name: [at for at, _ in each] for name, each in replay.rivals.items()}
    colours = [_RED, *[_GREY] * len(replay.rivals)]
    axes.eventplot(
        [np.array(times) / DAY for times in pages.values()],
        lineoffsets=range(len(pages)),
        colors=colours,
        linelengths=0.7,
        linewidths=1,
    )
    axes.set_yticks(range(len(pages)), [f"{name}: {len(times)}" for name, times in pages.items()])
    axes.invert_yaxis()
    axes.set_title("Pages, by rule", loc="left", fontsize=10)
    axes.xaxis.set_major_locator(locator := AutoDateLocator())  # type: ignore[no-untyped-call]
    axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
