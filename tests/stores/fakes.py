"""Each store's protocol, over a `FakeStore`. `source` is the config that reads it."""

import json
import re
import time
import uuid
from datetime import timedelta, timezone
from functools import cache
from urllib.parse import urlencode

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa

from tests.stores.fake_store import Answer, FakeStore

PACKAGE, APPLE_ID, STEAM_ID = "com.example.wallet", "1000000001", "1000001"
PACIFIC = timezone(timedelta(hours=-7))


@cache
def private_key(kind, owner):
    return rsa.generate_private_key(65537, 2048) if kind == "rsa" else ec.generate_private_key(ec.SECP256R1())


def pem(key):
    encoding, layout = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    return key.private_bytes(encoding, layout, serialization.NoEncryption()).decode()


def _demand(condition, status):
    if not condition:
        raise Answer(status, {"errors": [{"status": str(status)}]})


def _claims(token, kind, algorithm, audience, status):
    try:
        key = jwt.Key.load(private_key(kind, "team").public_key(), algorithm)
        return jwt.decode(token, key, [algorithm], audience=audience, options={"require": ["iat", "exp"]})
    except jwt.PyJWTError:
        raise Answer(status, {"error": "invalid_grant", "sent": token}) from None


def _uuid(review):
    return str(uuid.UUID(int=review.number))


class FakePlayApi(FakeStore):
    email, access_token = "reader@example.invalid", "ya29.an-access-token"

    def source(self, folder, owner="team"):
        key = {"client_email": self.email, "private_key": pem(private_key("rsa", owner))}
        (path := folder / f"{owner}.json").write_text(json.dumps(key | {"token_uri": f"{self.url}/elsewhere"}))
        return {"type": "google-play-api", "app": PACKAGE, "key": {"file": str(path)}, "base_url": self.url}

    def listed(self, part):
        return [each for each in super().listed(part) if each.text and each.changed > self.now() - timedelta(days=7)]

    def answer(self, method, request):
        if (method, request.path) == ("POST", "/token"):
            _demand(request.form["grant_type"] == "urn:ietf:params:oauth:grant-type:jwt-bearer", 400)
            claims = _claims(request.form["assertion"], "rsa", "RS256", f"{self.url}/token", 400)
            _demand(claims["iss"] == self.email and claims["exp"] - claims["iat"] <= 3600, 400)
            _demand(claims["scope"] == "https://www.googleapis.com/auth/androidpublisher", 400)
            return {"access_token": self.access_token, "expires_in": 3599, "token_type": "Bearer"}
        _demand(request.headers.get("Authorization") == f"Bearer {self.access_token}", 401)
        _demand(request.path == f"/androidpublisher/v3/applications/{PACKAGE}/reviews", 404)
        if sum(at > self.now() - timedelta(hours=1) for at, *_ in self.requests) >= 200:
            raise self.throttled()
        reviews, token = self.page(None, min(int(request.query.get("maxResults", 10)), 100), request.query.get("token"))
        body = {"reviews": list(map(self._entry, reviews)), "tokenPagination": token and {"nextPageToken": token}}
        return {name: value for name, value in body.items() if value}

    def throttled(self):
        return Answer(403, {"error": {"code": 403, "errors": [{"reason": "quotaExceeded"}]}})

    def _entry(self, review):
        comment = {"text": f"{review.title or ''}\t{review.text}", "starRating": review.rating}
        comment |= {"lastModified": {"seconds": str(int(review.changed.timestamp()))}, "appVersionName": review.version}
        reply = {"text": "Thank you", "lastModified": {"seconds": "1700000000"}}
        comments = [{"developerComment": reply}, {"userComment": comment}]
        return {"reviewId": _uuid(review), "authorName": self.author, "comments": comments}


class FakeAppStoreConnect(FakeStore):
    edits_move_to_top = False
    issuer_id = "an-issuer"
    links_lead_to = None

    def source(self, folder, owner="team"):
        (path := folder / f"{owner}.p8").write_text(pem(private_key("ec", owner)))
        key = {"key": {"file": str(path)}, "key_id": "KEY123", "issuer_id": self.issuer_id}
        return {"type": "app-store-connect", "app": APPLE_ID, "base_url": self.url} | key

    def answer(self, method, request):
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        claims = _claims(token, "ec", "ES256", "appstoreconnect-v1", 401)
        _demand(jwt.get_unverified_header(token) == {"alg": "ES256", "kid": "KEY123", "typ": "JWT"}, 401)
        _demand(claims["exp"] <= time.time() + 20 * 60, 401)
        _demand((claims.get("iss"), claims.get("sub")) == (self.issuer_id, None if self.issuer_id else "user"), 401)
        _demand(request.path == f"/v1/apps/{APPLE_ID}/customerReviews", 404)
        _demand(request.query.get("sort") == "-createdDate" and int(request.query["limit"]) <= 200, 400)
        reviews, cursor = self.page(None, int(request.query["limit"]), request.query.get("cursor"))
        link = f"{self.links_lead_to or self.url}{request.path}?{urlencode(request.query | {'cursor': cursor})}"
        return {"data": list(map(self._entry, reviews)), "links": {"next": link} if cursor else {}}

    def _entry(self, review):
        attributes = {"rating": review.rating, "title": review.title, "body": review.text, "territory": "USA"}
        attributes |= {"createdDate": review.created.astimezone(PACIFIC).isoformat(), "reviewerNickname": self.author}
        return {"type": "customerReviews", "id": _uuid(review), "attributes": attributes}


class FakeAppleFeed(FakeStore):
    parts = ("us", "gb", "de")
    describes_app_first = False
    omitted = ()
    zone = PACIFIC

    def source(self, folder):
        return {"type": "apple-feed", "app": APPLE_ID, "storefronts": ["us"], "base_url": self.url}

    def answer(self, method, request):
        found = re.fullmatch(r"/(\w\w)/rss/customerreviews/(.*)/json", request.path)
        _demand(found, 404)
        options = dict(each.split("=") for each in found[2].lower().split("/"))
        page = int(options["page"])
        _demand(options["sortby"] == "mostrecent" and 1 <= page <= 10, 400)
        reviews, _ = self.page(found[1], 50, offset=(page - 1) * 50)
        if not reviews or options["id"] != APPLE_ID:
            return {"feed": {"link": [{"attributes": {"rel": "last", "href": ""}}]}}
        entries = [{"im:name": {"label": "Wallet"}}] * self.describes_app_first + list(map(self._entry, reviews))
        last = min(10, -(-len(self.listed(found[1])) // 50))
        links = [
            {"attributes": {"rel": rel, "href": f"{self.url}/{found[1]}/rss/customerreviews/page={number}/xml"}}
            for rel, number in (("last", last), ("next", page + 1))
        ]
        return {"feed": {"entry": entries if len(entries) > 1 else entries[0], "link": links}}

    def throttled(self):
        return Answer(403)

    def _entry(self, review):
        fields = {"id": 10_000_000_000 + review.number, "title": review.title or "", "content": review.text}
        fields |= {"im:rating": review.rating, "im:version": review.version}
        fields |= {"updated": review.changed.astimezone(self.zone).isoformat()}
        entry = {name: {"label": str(value)} for name, value in fields.items()}
        entry["author"] = {"name": {"label": self.author}}
        return {name: value for name, value in entry.items() if name not in self.omitted}


class FakePlayPages(FakeStore):
    parts = ("en", "es")
    hold = timedelta(hours=24)

    def source(self, folder):
        return {"type": "google-play-pages", "app": PACKAGE, "languages": ["en"], "base_url": self.url}

    def listed(self, part):
        return [each for each in super().listed(part) if each.text]

    def answer(self, method, request):
        _demand((method, request.path) == ("POST", "/_/PlayStoreUi/data/batchexecute"), 404)
        [[[call, argument, _, _]]] = json.loads(request.form["f.req"])
        _, [_, order, paging, _, _], [package, _] = json.loads(argument)
        _demand(call == "oCPfdb" and order == 2 and paging[0] <= 200, 400)
        reviews, token = self.page(request.query["hl"], paging[0], paging[2] if len(paging) > 1 else None)
        payload = json.dumps([list(map(self._entry, reviews)), token and [None, token], None])
        return self._rows(payload if reviews and package == PACKAGE else None, None)

    def error_in_200(self, name="PlayDataError"):
        return Answer(200, self._rows(None, [5, None, [[f"type.googleapis.com/store.error.{name}", [1]]]]))

    def throttled(self):
        return self.error_in_200("PlayGatewayError")

    def _rows(self, payload, error):
        return ")]}'\n\n" + json.dumps([["wrb.fr", "oCPfdb", payload, None, None, error, "generic"], ["di", 45]])

    def _entry(self, review):
        start = [_uuid(review), [self.author, None], review.rating, None, review.text]
        return [*start, [int(review.changed.timestamp()), 0], 0, None, None, None, review.version]


class FakeSteam(FakeStore):
    def source(self, folder):
        return {"type": "steam", "app": STEAM_ID, "base_url": self.url}

    def answer(self, method, request):
        _demand(request.path == "/IUserReviewsService/GetAppReviews/v1/", 404)
        query = json.loads(request.query["input_json"])
        _demand(query["appid"] == int(STEAM_ID) and query["filter"] == 2, 400)
        cursor = query["cursor"]
        reviews, _ = self.page(None, min(query["num_per_page"], 100), None if cursor == "*" else cursor)
        if not reviews:
            return {"response": {"cursor": cursor}}
        last = min(reviews, key=lambda each: (each.changed, each.number))
        return {"response": {"reviews": list(map(self._entry, reviews)), "cursor": self.token_after(last)}}

    def _entry(self, review):
        entry = {"recommendationid": str(100_000_000 + review.number), "review": review.text, "voted_up": False}
        entry |= {"timestamp_created": int(review.created.timestamp()), "author": {"personaname": self.author}}
        return entry | {"timestamp_updated": int(review.changed.timestamp())}


FAKES = [FakePlayApi, FakeAppStoreConnect, FakeAppleFeed, FakePlayPages, FakeSteam]
