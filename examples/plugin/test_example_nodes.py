import json
import re
from functools import partial

import httpx
import pytest
from example_nodes import Payment, RandomDigits

from signalbox.sdk import Failed
from signalbox.sdk.testing import Trial


async def test_random_digits_have_the_length_asked_for():
    assert re.fullmatch("[0-9]{6}", await Trial(RandomDigits).run())
    assert re.fullmatch("[0-9]{10}", await Trial(RandomDigits, {"digits": 10}).run())


async def test_a_config_that_does_not_fit_fails_the_node():
    with pytest.raises(Failed, match='"digits"'):
        await Trial(RandomDigits, {"digits": 11}).run()


@pytest.fixture
def orders(monkeypatch):
    """What the provider was sent."""
    sent = []

    def provider(request):
        sent.append(request)
        return httpx.Response(201, json={"id": "ch_1"})

    monkeypatch.setattr(httpx, "AsyncClient", partial(httpx.AsyncClient, transport=httpx.MockTransport(provider)))
    return sent


@pytest.fixture
def payment(orders):
    return Trial(Payment, {"provider_url": "http://provider.test/", "amount": 500}, secrets={"payments": "sk_test"})


async def test_a_payment_waits_for_the_provider_and_gives_the_receipt(payment, orders):
    assert (await payment.run()).state == "ch_1"
    (order,) = orders
    assert json.loads(order.content) == {"amount": 500, "notify": payment.callback_url}
    assert order.headers["Authorization"] == "Bearer sk_test"
    assert order.headers["Idempotency-Key"] == payment.idempotency_key
    assert await payment.resume({"paid": True}) == {"receipt": "ch_1"}


async def test_a_declined_payment_fails_with_the_providers_answer(payment):
    await payment.run()
    with pytest.raises(Failed, match="declined") as raised:
        await payment.resume({"paid": False, "code": 51})
    assert (raised.value.reason, raised.value.result) == ("failed", {"paid": False, "code": 51})
