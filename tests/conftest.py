import pytest

from benchgate.tasks.registry import own_scope


@pytest.fixture(autouse=True)
def own_registrations():
    """No test sees the metrics and task types that another has registered."""
    with own_scope():
        yield
