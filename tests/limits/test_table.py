"""docs/limits.md gives the figures that the code enforces."""

import inspect
import re
from pathlib import Path

from starlette.requests import Request

from gripewatch.operations.searching import ReviewFilter
from gripewatch.web import limits as web
from gripewatch.web.api.intake import MAX_RECORDS
from models import config, features, schema, yaml_file, yaml_values
from producers import json_size, records, search_terms
from producers.files import limits as files
from producers.stores import client
from workers.scoring import learning, passages

UNITS = {"": 1, " MiB": 1 << 20, " GiB": 1 << 30}
PYTHONS_JSON_DEPTH = 20_000  # roughly: its decoder goes as deep as the stack allows
FORM = inspect.signature(Request.form).parameters
ENFORCED = {
    "Review": [
        records.MAX_TEXT_LENGTH,
        records.MAX_NAME_LENGTH,
        passages._MAX_CHARACTERS,
        search_terms.MAX_SEARCHED_LENGTH,
    ],
    "Label set": [features.MAX_FEATURES, features.MAX_DEFINITION_LENGTH, learning.MOST_EXAMPLES],
    "Config": [schema.MAX_NAME_LENGTH, schema.MAX_URL_LENGTH, config.MAX_APPS],
    "YAML": [yaml_file.MAX_BYTES, yaml_values.MAX_VALUES, yaml_values.MAX_CHARACTERS, yaml_values.MAX_DEPTH],
    "Request": [
        *(web.MAX_BODY_BYTES, web.MAX_UPLOAD_BYTES, web.MAX_STRANGERS_BYTES, MAX_RECORDS),
        *(web.MAX_INTAKE_VALUES, web.MAX_OTHER_VALUES, json_size.MAX_DEPTH),
        *(FORM[name].default for name in ("max_fields", "max_part_size", "max_files")),
        ReviewFilter.model_fields["q"].metadata[0].max_length,
    ],
    "File": [
        *(files.MAX_FILE_BYTES, files.MAX_PACKING_RATIO, files.PACKING_RATIO_APPLIES_FROM, files.MAX_LINE_LENGTH),
        *(files.MAX_COLUMNS, PYTHONS_JSON_DEPTH, files.MAX_JSON_HELD_LENGTH, files.MAX_JSON_HELD_VALUES),
    ],
    "Workbook": [
        *(files.MAX_WORKBOOK_BYTES, files.MAX_SHEET_ROWS, files.MAX_WORKBOOK_TEXTS),
        *(files.MAX_WORKBOOK_PIECE_BYTES, files.MAX_WORKBOOK_PIECE_ELEMENTS),
    ],
    "Parquet": [files.MAX_PARQUET_ROWS],
    "Labelled file": [files.MAX_LABELLED_BYTES, files.MAX_LABELLED_LINES],
    "Store": [client.MAX_ANSWER_BYTES, client.MAX_ANSWER_VALUES, client.MAX_ANSWER_SECONDS],
}


def test_the_table_agrees_with_the_code():
    table = (Path(__file__).parents[2] / "docs" / "limits.md").read_text().partition("\n## ")[0]
    stated = {}
    for kind, limit in re.findall(r"(?m)^\| (.+) \| .+ \| (.+) \|$", table)[1:]:
        figures = re.findall(r"(\d+)( [MG]iB)?", limit.replace(",", ""))
        stated.setdefault(kind, []).extend(int(number) * UNITS[unit] for number, unit in figures)
    assert stated == ENFORCED
