"""Connects to Temporal, and says in one sentence what is wrong if it cannot."""

import asyncio

from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest
from temporalio.client import Client
from temporalio.contrib.pydantic import pydantic_data_converter
from temporalio.service import RPCError

from temporal_workflows.errors import Unavailable

_CONNECT_SECONDS = 20


async def connect_temporal(address: str, namespace: str) -> Client:
    try:
        async with asyncio.timeout(_CONNECT_SECONDS):
            client = await Client.connect(address, namespace=namespace, data_converter=pydantic_data_converter)
            await client.workflow_service.describe_namespace(DescribeNamespaceRequest(namespace=namespace))
    except RPCError as error:
        raise Unavailable(
            f'Temporal at {address} refused the namespace "{namespace}" ({error.message.rstrip(".")}); '
            "check --temporal-namespace."
        ) from error
    except (RuntimeError, ValueError, TimeoutError) as error:
        raise Unavailable(f"Temporal does not answer at {address}; check --temporal-address.") from error
    return client
