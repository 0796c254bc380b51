"""The types of source, and what each needs from the config."""

import difflib
import re

from models.schema import PlacedError
from models.source_config import SourceConfig
from producers.stores.app_ids import app_id_in
from producers.stores.app_store_connect import AppStoreConnect
from producers.stores.apple_feed import AppleFeed
from producers.stores.google_play_api import GooglePlayApi
from producers.stores.google_play_pages import GooglePlayPages
from producers.stores.steam import Steam
from producers.stores.store import Store

STORES: dict[str, type[Store]] = {
    store.type: store for store in (GooglePlayApi, GooglePlayPages, AppStoreConnect, AppleFeed, Steam)
}

_COMMON_FIELDS = ("type", "app", "every_minutes", "base_url")
_PARTS = {
    "storefronts": (r"[a-z]{2}", "a two-letter country code, such as us or gb"),
    "languages": (r"[a-z]{2,3}(-[a-z0-9]{2,4})?", "a language code, such as en or pt-BR"),
}


def check_source(config: SourceConfig) -> None:
    """Uses no network and reads no secret."""
    store = STORES.get(config.type)
    if store is None:
        close = difflib.get_close_matches(config.type, STORES, n=2)
        hint = f"did you mean {' or '.join(close)}? The" if close else "the"
        raise PlacedError(f"{config.type!r} is unknown; {hint} types are {', '.join(STORES)}", "type")
    for field in SourceConfig.model_fields:
        if field in (*store.needs, store.split_by) and not getattr(config, field):
            raise PlacedError(f"a source of type {store.type} needs `{field}`")
        if getattr(config, field) and field not in (*_COMMON_FIELDS, *store.own_fields()):
            raise PlacedError(f"a source of type {store.type} does not take `{field}`", field)
    try:
        app_id_in(config.app, store.source)
    except ValueError as error:
        raise PlacedError(str(error), "app") from None
    if store.split_by:
        pattern, expected = _PARTS[store.split_by]
        for index, part in enumerate(getattr(config, store.split_by)):
            if not re.fullmatch(pattern, part.lower()):
                raise PlacedError(f"{part!r} is not {expected}", store.split_by, index)
            if store.split_by == "storefronts" and part.lower() == "uk":
                raise PlacedError("the United Kingdom's storefront is gb", store.split_by, index)


def stores_of(config: SourceConfig) -> list[Store]:
    """One for each list of reviews that a checked config asks for."""
    store = STORES[config.type]
    config = config.model_copy(update={"app": app_id_in(config.app, store.source)})
    if store.split_by is None:
        return [store(config, None)]
    return [store(config, part) for part in dict.fromkeys(map(_usual_case, getattr(config, store.split_by)))]


def _usual_case(code: str) -> str:
    first, dash, region = code.partition("-")
    return first.lower() + dash + region.upper()
