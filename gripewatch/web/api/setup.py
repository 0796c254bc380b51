"""From an export to a backtest."""

from typing import Annotated

from fastapi import APIRouter, Form, UploadFile
from pydantic import BaseModel, Field

from gripewatch.operations.backtests import BacktestReport, ask_for_backtest, backtest_of
from gripewatch.operations.first_use.label_sets import kinds, starter_features
from gripewatch.operations.reading import read_options
from gripewatch.operations.uploads import Imported, Upload, import_upload, set_up_app
from models.records import SourceName
from models.schema import Name

router = APIRouter(tags=["set-up"])


class Export(BaseModel):
    """The fields after `file` are the options of `gripewatch import`."""

    file: UploadFile
    source: SourceName | None = None
    columns: str = Field("", description="FIELD=COLUMN, one a line")
    timezone: str | None = Field(None, max_length=100)
    day_first: bool | None = None
    encoding: str | None = Field(None, max_length=100)

    def upload(self) -> Upload:
        columns = [line for line in self.columns.splitlines() if line.strip()]
        options = read_options(columns, self.timezone, self.day_first, self.encoding, timed=True)
        return Upload(self.file.filename or "the file", self.file.file, options, self.source)


class MoreHistory(Export):
    backtest: bool = Field(False, description="Whether to ask for a backtest afterwards")


class NewApp(Export):
    name: Name
    starter: str | None = Field(None, description="One of `GET /starters`. By default, a guess from the reviews")


@router.get("/starters")
def get_starters() -> dict[str, list[dict[str, str]]]:
    """The starter label sets, by kind of app."""
    return {
        kind: [{"name": each.name, "definition": each.definition} for each in starter_features(kind)]
        for kind in kinds()
    }


@router.post("/apps", status_code=201)
def post_app(new: Annotated[NewApp, Form(media_type="multipart/form-data")]) -> Imported:
    """Make an app with a starter label set, store its export, and ask for a backtest."""
    imported = set_up_app(new.name.strip(), new.starter, new.upload())
    ask_for_backtest(imported.app)
    return imported


@router.post("/apps/{app}/imports")
def post_import(app: str, export: Annotated[MoreHistory, Form(media_type="multipart/form-data")]) -> Imported:
    """Store an export. Its good rows are kept even if others are refused, and sending it again adds nothing twice."""
    imported = import_upload(app, export.upload())
    if export.backtest:
        ask_for_backtest(app)
    return imported


@router.post("/apps/{app}/backtest", status_code=202)
def post_backtest(app: str) -> BacktestReport:
    """Replay the stored history, once it is scored."""
    ask_for_backtest(app)
    return backtest_of(app)


@router.get("/apps/{app}/backtest")
def get_backtest(app: str) -> BacktestReport:
    """The latest backtest. Its `result` is much as `gripewatch replay --json` prints it."""
    return backtest_of(app)
