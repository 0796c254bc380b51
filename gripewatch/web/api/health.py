"""Whether work is getting through, and a second go for what did not."""

from dataclasses import dataclass

from fastapi import APIRouter

from gripewatch.operations.channels import choose, public_url, send_test_notice, stored_channels
from gripewatch.operations.health import FailedReviews, Health, failed_reviews, health
from gripewatch.operations.retrying import retry_failed
from gripewatch.web.parameters import Cursor, Limit

router = APIRouter(tags=["health"])


@dataclass(frozen=True)
class TestOutcome:
    sent: bool
    error: str | None


@router.get("/health")
def get_health() -> Health:
    """What runs, the queues, each app's backlog and sources, and the channels."""
    return health()


@router.get("/apps/{app}/failed-reviews")
def get_failed_reviews(app: str, limit: Limit = 25, cursor: Cursor = None) -> FailedReviews:
    """The reviews that could not be scored, and why."""
    return failed_reviews(app, limit, cursor)


@router.post("/apps/{app}/retry")
def post_retry(app: str) -> dict[str, int]:
    """Queue the failed reviews again, and the refused notices that still matter. Gives how many of each."""
    reviews, notices = retry_failed(app)
    return {"reviews": reviews, "notices": notices}


@router.post("/channels/{channel}/test")
def post_channel_test(channel: str) -> TestOutcome:
    """Send a notice that is marked as a test. In PagerDuty and Alertmanager it may notify whoever is on call."""
    (chosen,) = choose(stored_channels(only_in_use=False), channel)
    error = send_test_notice(chosen, public_url())
    return TestOutcome(error is None, error)
