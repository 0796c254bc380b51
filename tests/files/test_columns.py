import json

import pytest

from models.errors import BadInputError
from models.records import SourceName
from producers.files.reading import ReadOptions, open_reviews
from tests.files.samples import as_csv, outline, read, reviews_in


@pytest.fixture
def opened(tmp_path):
    def source_and_layout(content):
        (tmp_path / "export").write_text(content, encoding="utf-8")
        with open_reviews(tmp_path / "export", ReadOptions(timed=False)) as reviews:
            return reviews.source, reviews.layout

    return source_and_layout


def test_an_option_maps_other_columns():
    columns = {"text": "avis", "created_at": "Le jour", "rating": "Note"}
    [review] = reviews_in("Export\nLe jour;Note;Avis;comment\n2025-03-04;2;Trop lent;to do\n", columns=columns)
    assert (review.text, review.rating, review.created_at.day) == ("Trop lent", 2, 4)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("Reviews\nDate,Stars,Blurb\n2025-03-04,1,Slow\n", {}, "'Date', 'Stars', 'Blurb'.*--column text=NAME"),
        ("who,what\nAl,Slow\nBo,Feedback\nCy,Fine\n", {}, "no column of review text"),
        ("text\nSlow\n", {"timed": True}, "--column created_at=NAME"),
        ('{"text": "Slow"}\n', {"timed": True}, "--column created_at=NAME"),
        ("text\nSlow\n", {"columns": {"rating": "Note"}}, "no column 'Note'"),
        ("text\nSlow\n", {"columns": {"stars": "text"}}, "names no field.*rating"),
    ],
)
def test_a_missing_column_is_named_with_its_option(content, options, message):
    with pytest.raises(BadInputError, match=f"export: .*{message}"):
        read(content, **options)


def test_one_known_column_is_enough():
    assert outline("Reviews\n\nwho,review\nAl,Feedback\n") == ["Feedback"]
    assert outline("text\nnull\nreview\n") == ["null", "review"]


def test_ids():
    link = "https://example.com/details?reviewId=gp%3Aabc&corpus=PUBLIC"
    assert reviews_in(f"Review Text,Review Link\nSlow,{link}\n")[0].id == "gp:abc"
    assert reviews_in("id,reviewId,content\n1,abc,Slow\n")[0].id == "abc"
    assert reviews_in('{"id": "mine", "review_id": "theirs", "text": "Slow"}')[0].id == "mine"
    assert reviews_in(",content\n0,Slow\n")[0].id is None
    assert reviews_in("id,content\nNA,Slow\n")[0].id is None


@pytest.mark.parametrize("spelled", ["4.0", "4,0", "4e0", "4/5", "4 stars", "4.0 out of 5 stars", "★★★★☆", "４"])
def test_stars_as_people_write_them(spelled):
    assert reviews_in(as_csv([["text", "stars"], ["Fine", spelled]]))[0].rating == 4


@pytest.mark.parametrize("spelled", ["4/10", "4.5", "0", "#DIV/0!"])
def test_other_scales_are_refused_under_the_columns_name(spelled):
    assert outline(f"text,Score\nFine,{spelled}\n")[0].startswith("line 2: Score: must be a whole number of stars")


def test_node_scrapers(opened):
    play = {"id": "p", "date": "2025-03-04T08:30:00.000Z", "score": 2, "scoreText": "2", "title": None, "text": "Slow"}
    apple = {"id": "a", "userUrl": "u", "score": 1, "title": "Hm", "text": "Slow", "updated": "2025-03-04T01:30-07:00"}
    [first], [second] = (reviews_in(json.dumps([item]), timed=True) for item in (play, apple))
    assert (first.text, second.text, first.created_at) == ("Slow", "Hm\nSlow", second.created_at)
    assert opened(json.dumps({"data": [play]}))[0] is SourceName.GOOGLE_PLAY
    assert opened(json.dumps([apple]))[0] is SourceName.APP_STORE


def test_a_layout_names_the_tool(opened):
    scraper = opened("date,review,isEdited\n")
    assert opened(",isEdited,Review,developerResponse,date\n") == scraper
    assert opened("date,review,thumbsUpCount\n")[1] != scraper[1]
    assert opened('{"text": "a"}') == opened('[{"text": "b", "id": 1, "team": "x"}]') == (None, "records")
