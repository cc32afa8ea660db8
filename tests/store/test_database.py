from concurrent.futures import CancelledError

import pytest

LONG_QUERY = "WITH n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n LIMIT 9000) SELECT i FROM n"


def test_a_long_read_can_be_cancelled_and_the_next_read_returns_all_rows(project):
    batches = project.db.batches(LONG_QUERY)
    next(batches)
    project.db.cancel_batches()
    with pytest.raises(CancelledError):
        next(batches)
    assert sum(map(len, project.db.batches(LONG_QUERY))) == 9000
