"""Which column holds which field of a review, and which tool the columns point to."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from models.records import SourceName
from producers.files.limits import UnreadableFileError, check_columns

# Best first, spelled as `plain` leaves them. No name or avatar is among them, so none is ever read.
_KNOWN_NAMES = {
    "text": "text reviewtext review content body reviewbody reviewcontent reviewdescription reviews comment"
    " comments feedback message",
    "title": "title reviewtitle subject headline",
    "id": "reviewid recommendationid id",
    "link": "reviewlink",
    "created_at": "createdat reviewsubmitdateandtime reviewsubmitmillissinceepoch at reviewdate reviewtime"
    " reviewdatetime reviewtimestamp reviewedat date datetime dateandtime createddate datecreated created"
    " creationdate timestampcreated publishedat publisheddate published postedat posteddate dateposted"
    " submittedat submissiondate timesubmitted timestamp time updated updatedat",
    "time_of_day": "time reviewtime",
    "updated_at": "updatedat reviewlastupdatedateandtime reviewlastupdatemillissinceepoch timestampupdated"
    " lastupdated lastmodified updated",
    "date_only": "dateonly",
    "rating": "rating starrating stars score reviewrating reviewscore userrating ratings star",
    "version": "version appversionname reviewcreatedversion appversion reviewappversion versionname",
    "language": "language reviewerlanguage reviewlanguage languagecode lang",
    "country": "countrycode country territory storefront",
}
_NAMES = {field: names.split() for field, names in _KNOWN_NAMES.items()}
_MAPPABLE = ("text", "title", "id", "created_at", "updated_at", "rating", "version", "language", "country")

_STORE_MARKS = {
    "reviewsubmitdateandtime": SourceName.GOOGLE_PLAY,  # Play Console
    "reviewsubmitmillissinceepoch": SourceName.GOOGLE_PLAY,
    "reviewcreatedversion": SourceName.GOOGLE_PLAY,  # google-play-scraper for Python
    "thumbsupcount": SourceName.GOOGLE_PLAY,
    "scoretext": SourceName.GOOGLE_PLAY,  # google-play-scraper for Node
    "isedited": SourceName.APP_STORE,  # app-store-scraper for Python
    "userurl": SourceName.APP_STORE,  # app-store-scraper for Node
    "reviewernickname": SourceName.APP_STORE,  # App Store Connect
    "recommendationid": SourceName.STEAM,
}
# These come and go between two exports by one tool.
_INCIDENTAL = re.compile(r"|unnamed\d+|index|developerresponse")
_NOT_PART_OF_A_NAME = re.compile(r"(?<=\w)\s*\(.*\)|[\W_]|utc$")

RECORDS_LAYOUT = "records"


def plain(name: str) -> str:
    """`Review Date (UTC)`, `review_date` and `reviewDate` are one name."""
    return _NOT_PART_OF_A_NAME.sub("", unicodedata.normalize("NFKC", name[:200]).casefold().strip())


def find_columns(names: Sequence[str], given: Mapping[str, str]) -> dict[str, int]:
    """The position of each field that these names hold. `given` is what the user asked for."""
    plain_names = [plain(name) for name in names]
    found = {}
    for field, name in given.items():
        if name in names:
            found[field] = names.index(name)
        elif plain(name) and plain(name) in plain_names:
            found[field] = plain_names.index(plain(name))
    free = {name: at for at, name in reversed(list(enumerate(plain_names))) if at not in found.values()}
    for field, known in _NAMES.items():
        # A review record's `id` is its id. In other layouts, an `id` beside `reviewId` is a database's key.
        for name in ["id", *known] if field == "id" and "text" in names else known:
            if name in free and field not in given:
                found[field] = free.pop(name)
                break
    return found


def check_mapping(given: Mapping[str, str]) -> None:
    for field in given.keys() - _MAPPABLE:
        raise UnreadableFileError(f"--column {field}=... names no field; the fields are {', '.join(_MAPPABLE)}")


@dataclass(frozen=True)
class Header:
    """A file's column names, and the position of each field among them."""

    names: Sequence[str]
    positions: Mapping[str, int]

    def name_of(self, field: str) -> str:
        return self.names[self.positions[field]] if field in self.positions else field

    def check(self, given: Mapping[str, str], *, timed: bool) -> None:
        check_columns(len(self.names))
        has = f"its columns are {_listed(self.names)}"
        for field in given.keys() - self.positions.keys():
            raise UnreadableFileError(f"has no column {given[field]!r}, which --column asks for; {has}")
        if "text" not in self.positions:
            raise UnreadableFileError(f"has no column of review text; {has}. Name it with --column text=NAME")
        if timed and "created_at" not in self.positions:
            raise UnreadableFileError(
                f"has no column of dates, which a timeline needs; {has}. Name it with --column created_at=NAME"
            )

    @property
    def source(self) -> SourceName | None:
        stores = {_STORE_MARKS.get(plain(name)) for name in self.names} - {None}
        return stores.pop() if len(stores) == 1 else None

    @property
    def times_are_utc(self) -> bool:
        from_app_store_scraper = "isedited" in map(plain, self.names)
        return from_app_store_scraper or "utc" in self.name_of("created_at").casefold()

    @property
    def signature(self) -> str:
        names = sorted({name for name in map(plain, self.names) if not _INCIDENTAL.fullmatch(name)})
        return hashlib.sha256(",".join(names).encode()).hexdigest()[:12]


def _listed(names: Iterable[str]) -> str:
    shown = [repr(name[:40]) for name in names if name.strip()]
    return ", ".join(shown[:20]) + (", ..." if len(shown) > 20 else "") or "unnamed"
