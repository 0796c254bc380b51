"""Redis holds each message at most once, and never withholds one that does not wait there."""

import json
from base64 import b64decode

from hypothesis import given, settings
from hypothesis import strategies as st

from producers.celery_app import Queue, Task, send
from producers.redis_client import redis_client

TAKE, EMPTY = "take", "empty"


def waiting():
    messages = redis_client().lrange(Queue.ALERTING.value, 0, -1)[::-1]
    return [json.loads(b64decode(json.loads(each)["body"]))[0][0] for each in messages]


@settings(max_examples=40)
@given(st.lists(st.sampled_from([1, 2, 3, 4, TAKE, TAKE, EMPTY]), max_size=30))
def test_a_queue_is_the_distinct_messages_that_nobody_has_taken(database, steps):
    redis_client().flushall()
    expected = []
    for step in steps:
        if step == TAKE:
            redis_client().rpop(Queue.ALERTING.value)
            expected = expected[1:]
        elif step == EMPTY:
            redis_client().flushall()
            expected = []
        else:
            send(Task.WATCH_APP, Queue.ALERTING, step)
            expected += [step] * (step not in expected)
        assert waiting() == expected
