"""Reads a labelled file: JSON Lines of review records, each with the features that it complains about."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from models.errors import BadInputError, FieldError
from models.normal_form import normalized
from models.records import Feature, Review
from producers.files import limits
from producers.files.content import is_garbled, open_content
from producers.files.limits import UnreadableFileError
from producers.records import review_from, shown
from workers.scoring.evaluation import Truth


class Labelled(NamedTuple):
    place: str
    review: Review
    truth: Truth


def read_labelled(path: Path, truth_path: Path | None, features: Sequence[Feature]) -> list[Labelled]:
    """The labels may stand in a second file, joined by id."""
    names = {feature.name.casefold(): feature.name for feature in features}
    by_id = {str(record.get("id")): (place, record) for place, record in _records(truth_path)} if truth_path else {}
    labelled = []
    for place, record in _records(path):
        try:
            review = review_from(record, timed=False)
        except FieldError as error:
            raise BadInputError(f"{place}: {error}") from None
        if truth_path and review.id not in by_id:
            raise BadInputError(f"{place}: {truth_path} has no line with the id {review.id!r}")
        place, labels = by_id.get(review.id or "", (place, record))
        truth = Truth(
            _known(labels.get("complaints"), names, f"{place}: complaints"),
            _known(labels.get("unjudged", []), names, f"{place}: unjudged"),
        )
        labelled.append(Labelled(place, review, truth))
    if not labelled:
        raise BadInputError(f"{path}: there are no examples in it")
    return labelled


def _lines(path: Path) -> Iterator[str]:
    try:
        with open_content(path, None) as content:
            limits.check_size(content.size, limits.MAX_LABELLED_BYTES, "use a sample")
            for number, line in enumerate(content.lines(), 1):
                if number > limits.MAX_LABELLED_LINES:
                    raise UnreadableFileError(
                        f"has more than the limit of {limits.MAX_LABELLED_LINES:,} lines; use a sample"
                    )
                if is_garbled(line):
                    raise UnreadableFileError("is not Unicode text")
                yield line
    except UnreadableFileError as error:
        raise BadInputError(f"{path}: {error}") from None


def _records(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    for number, line in enumerate(_lines(path), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except ValueError, RecursionError:
            record = None
        if not isinstance(record, dict):
            raise BadInputError(f"{path}, line {number}: is not a JSON object; a labelled file is JSON Lines")
        yield f"{path}, line {number}", record


def _known(listed: Any, names: dict[str, str], place: str) -> list[str]:
    if not isinstance(listed, list):
        raise BadInputError(f"{place}: must be a list of feature names, empty if there are none")
    keys = [normalized("NFC", name).strip().casefold() if isinstance(name, str) else shown(name) for name in listed]
    for name, key in zip(listed, keys, strict=True):
        if key not in names:
            raise BadInputError(f"{place}: {shown(name)} is not in the features file")
    return [names[key] for key in keys]
