import time

import pytest

from w2vcli.base.threads import in_order


@pytest.mark.parametrize("threads", [1, 2, 64])
def test_results_come_in_order_and_before_a_failure_of_the_jobs(threads):
    def jobs():
        yield from range(200)
        raise ValueError("no more")

    def slowly(number):
        time.sleep(0.001 * (number % 3))
        return -number

    results = []
    with pytest.raises(ValueError, match="no more"):
        results.extend(in_order(slowly, jobs(), threads, is_small=lambda number: number % 5 == 0))
    assert results == [-number for number in range(200)]


def test_threads_keep_only_a_few_jobs_ahead():
    jobs = iter(range(1000))
    next(in_order(abs, jobs, 3))
    assert next(jobs) <= 7
