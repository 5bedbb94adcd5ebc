import pytest

from tests.agents.harness import staged


@pytest.fixture
async def stage():
    async with staged() as stage:
        yield stage
