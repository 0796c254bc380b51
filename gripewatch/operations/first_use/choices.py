"""Turns what the user gave `init`, and their answers to its questions, into sources."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gripewatch.operations.first_use.listings import Listing, stores_for
from models.errors import BadInputError
from models.schema import PlacedError
from models.source_config import SourceConfig
from producers.stores.registry import STORES, check_source
from producers.stores.store import Store

# Takes a question, the answer that stands if none is given, and the choices, if they are fixed.
Ask = Callable[[str, str, Sequence[str]], str]

_QUESTIONS = {
    "storefronts": "Storefronts to read, as two-letter country codes (us gb de)",
    "languages": "Languages to read (en es pt-BR)",
    "key": "The key's file (leave empty to fill in later)",
    "key_id": "The key's id (leave empty to fill in later)",
    "issuer_id": "The issuer id (leave empty for an individual key)",
}


@dataclass(frozen=True)
class Given:
    types: Sequence[str]
    fields: dict[str, str | None]  # of `SourceConfig`


def choose_sources(listings: Sequence[Listing], given: Given, ask: Ask) -> list[SourceConfig]:
    possible = [store.type for listing in listings for store in stores_for(listing.source)]
    for name in given.types:
        if name not in possible:
            fitting = f"choose from {', '.join(possible)}" if possible else "give the URL of the app's page too"
            raise BadInputError(f"--type {name} reads none of the URLs given; {fitting}")
    chosen = [(listing, store) for listing in listings for store in _stores(listing, given, ask)]
    for field in (field for field, value in given.fields.items() if value):
        takers = [store.type for _, store in chosen if field in store.own_fields()]
        if not takers:
            types = " or ".join(store.type for store in STORES.values() if field in store.own_fields())
            raise BadInputError(f"{_option(field)} is for a source of --type {types}, with the URL of the app's page")
        if field == "key" and len(set(takers)) > 1:
            raise BadInputError(f"--key cannot serve both {' and '.join(takers)}; fill the keys in afterwards")
    return [_source(listing, store, given, ask) for listing, store in chosen]


def _stores(listing: Listing, given: Given, ask: Ask) -> list[type[Store]]:
    stores = stores_for(listing.source)
    if named := [store for store in stores if store.type in given.types]:
        return named
    if len(stores) == 1:
        return stores
    question = "".join(f"{store.type}: {store.summary}\n" for store in stores) + f"How to read {listing.app}"
    return [STORES[ask(question, stores[0].type, [store.type for store in stores])]]


def _source(listing: Listing, store: type[Store], given: Given, ask: Ask) -> SourceConfig:
    fields: dict[str, Any] = {"type": store.type, "app": listing.app}
    for field in store.own_fields():
        default = (listing.part or "") if field == store.split_by else ""
        if value := (given.fields.get(field) or ask(_QUESTIONS[field], default, ())).strip():
            fields[field] = {"file": str(Path(value).expanduser().absolute())} if field == "key" else value
    source = SourceConfig.model_validate(fields)
    if store.split_by:
        if not getattr(source, store.split_by):
            raise BadInputError(f"{store.type} reads one list for each of {_option(store.split_by)}; give them")
        try:
            check_source(source)
        except PlacedError as error:
            raise BadInputError(f"{_option(store.split_by)}: {error}") from None
    return source


def _option(field: str) -> str:
    return f"--{field.replace('_', '-')}"
