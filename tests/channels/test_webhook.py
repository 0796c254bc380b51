from base64 import b64encode

import pytest
from standardwebhooks.webhooks import Webhook, WebhookVerificationError

from tests.channels.samples import MARKUP, facts, send
from workers.alerting.channels.transport import DeliveryError
from workers.alerting.notices import NoticeType as Kind

OLD, NEW, OTHER = ("whsec_" + b64encode(bytes(range(size))).decode() for size in (24, 64, 32))


@pytest.mark.parametrize("kind", Kind)
def test_without_a_secret_the_notice_goes_as_it_is(hook, kind):
    notice = send(hook.settings, kind, facts(MARKUP, MARKUP))
    [request] = hook.requests
    assert request.body == notice.body
    assert request.body.keys() == {"type", "timestamp", "data"}
    assert "webhook-signature" not in request.headers


def test_the_reference_verifier_accepts_each_secret_and_nothing_else(hook, secret):
    notice = send(hook.settings | {"secret": secret(f"{NEW}\n{OLD}\n")}, Kind.OPENED, facts("Échec 😀"))
    [request] = hook.requests
    for key in OLD, NEW:
        assert Webhook(key).verify(request.content, request.headers) == notice.body
    for key, content in (OTHER, request.content), (NEW, request.content + b" "):
        with pytest.raises(WebhookVerificationError):
            Webhook(key).verify(content, request.headers)


@pytest.mark.parametrize("key", ["a password", "whsec_c2hvcnQ=", "whsec_" + "!" * 32])
def test_a_malformed_secret_sends_nothing(hook, secret, key):
    with pytest.raises(DeliveryError, match="24 to 64 random bytes"):
        send(hook.settings | {"secret": secret(key)}, Kind.OPENED)
    assert hook.requests == []
