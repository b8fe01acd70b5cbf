"""Begins and ends become waits, in cases that a real kernel cannot be made to produce at will."""
import os
import random
from collections import Counter

import pytest

from support.locks import (
    HEAP,
    LOCKING_MUTEX,
    MUTEX,
    READ,
    SEMAPHORE,
    SPIN,
    SPINNING,
    WRITE,
    Waits,
    contention,
    gaps,
    table,
)

READER = (*LOCKING_MUTEX, "pipe_read")


def test_a_mutex_that_spins_and_sleeps_by_turns_is_one_wait():
    waits = Waits()
    for step, flags in enumerate([MUTEX | SPIN, MUTEX, MUTEX | SPIN, MUTEX]):
        waits.begin(100 + 10 * step, flags=flags, stack=READER)
    waits.end(600).wait(700, 5, flags=MUTEX | SPIN, stack=READER).save()
    assert table() == [(2, 505, "mutex", "pipe_read+0x10")]
    assert not gaps()


def test_a_row_is_a_caller_and_a_type():
    waits = Waits().wait(10, 1, HEAP + 8, stack=(*SPINNING, *READER))
    waits.wait(20, 50, flags=MUTEX, stack=READER).save()
    assert table() == [(1, 50, "mutex", "pipe_read+0x10"), (1, 1, "spinlock", "pipe_read+0x10")]


def test_a_semaphore_and_its_own_spinlock_share_an_address():
    stack = ("__down_common", "down", "download")
    waits = Waits().begin(100, flags=SEMAPHORE, stack=stack)
    waits.wait(200, 7, stack=(*SPINNING, *stack)).end(300).save()
    assert table() == [(1, 200, "semaphore", "download+0x10"), (1, 7, "spinlock", "download+0x10")]
    assert [row[-1] for row in table("-l")] == ["semaphore", "spinlock"]
    assert not gaps()


def test_an_interrupt_waits_inside_a_wait():
    Waits().begin(100).wait(110, 5, HEAP + 64, stack=(*SPINNING, "timer_tick")).end(200).save()
    assert [(row[1], row[3]) for row in table()] == [
        (100, "pipe_read+0x10"),
        (5, "timer_tick+0x10"),
    ]


def test_a_wait_ends_on_another_cpu_whose_records_come_first():
    Waits().end(900, cpu=1).begin(100, flags=READ, cpu=0).save()
    assert table()[0][:2] == table("-C", "0")[0][:2] == (1, 800)
    assert table("-C", "1") == []
    assert not gaps("-C", "1")


@pytest.mark.parametrize("tid", [0, -1])
def test_tasks_that_share_an_id_are_told_apart_by_cpu(tid):
    waits = Waits().begin(100, tid=tid, cpu=0).begin(110, tid=tid, cpu=1)
    waits.end(130, tid=tid, cpu=0).end(200, tid=tid, cpu=1).save()
    assert table("-F", "contended,wait_min,wait_max")[0][:4] == (2, 30, 90, 120)


def test_unpaired_events_are_counted_and_shown():
    waits = Waits().end(50).begin(100).wait(1000, 5)
    waits.begin(2000, flags=READ).wait(3000, 6, flags=WRITE).begin(4000).save()
    assert [row[:3] for row in table()] == [(1, 6, "rwsem:W"), (1, 5, "spinlock")]
    assert gaps() == {"without_end": 3, "without_begin": 1}
    assert "have no end: 3" in contention().stderr and "have no begin: 1" in contention().stderr
    assert not contention("-q").stderr


def test_an_outer_end_closes_what_was_left_open_inside():
    Waits().begin(100, flags=READ).begin(110, HEAP + 64).end(200).end(900, HEAP + 64).save()
    assert [row[:2] for row in table()] == [(1, 100)]
    assert gaps() == {"without_end": 1, "without_begin": 1}


def test_waits_that_never_end_do_not_crowd_out_later_ones():
    waits = Waits()
    for index in range(1, 50):
        waits.begin(index, HEAP + 64 * index)
    waits.wait(100, 9).save()
    assert [row[:2] for row in table()] == [(1, 9)]
    assert gaps() == {"without_end": 49}


def test_a_wait_is_not_stretched_over_lost_events():
    waits = Waits().begin(100).begin(100, tid=8, cpu=1).begin(100, flags=READ, tid=9, cpu=2)
    waits.lose(5000, 12).end(5001).end(5002, tid=8, cpu=1).end(5003, tid=9).wait(6000, 3).save()
    assert [row[:3] for row in table("-t")] == [(1, 4902, 8), (1, 3, 7)]
    assert gaps() == {"lost_events": 12, "across_loss": 2}


def test_a_wait_counts_whole_if_it_began_within_the_times():
    second = 10**9
    Waits().wait(1 * second, 2 * second).wait(4 * second, 2 * second + 1).save()
    assert [row[:2] for row in table("--time", "2,5")] == [(1, 2 * second + 1)]
    assert not gaps("--time", "2,5")


@pytest.mark.threaded
def test_interleaved_cpus_give_the_same_waits_for_any_chunks_and_threads():
    chance = random.Random(5)
    events, expected = [], Counter()
    for tid in range(1, 40):
        time = 0
        for _ in range(50):
            start, length = time + chance.randint(1, 99), chance.randint(1, 999)
            time = start + length
            events += [(chance.randrange(5), start, tid, 1), (chance.randrange(5), time, tid, 0)]
            expected[tid] += length
    waits = Waits()
    for cpu, time, tid, begins in sorted(events, key=lambda event: (event[1] // 9000, event)):
        if begins:
            waits.begin(time, flags=READ, tid=tid, cpu=cpu)
        else:
            waits.end(time, tid=tid, cpu=cpu)
    waits.save()
    for jobs, size in [(1, "300"), (4, "300"), (3, "5000"), (2, "")]:
        rows = table("-t", "--jobs", jobs, env={**os.environ, "SINGE_CHUNK_SIZE": size})
        assert {row[2]: row[:2] for row in rows} == {tid: (50, expected[tid]) for tid in expected}
    with open("perf.data") as recording:
        assert table("-t", "-i", "-", stdin=recording) == rows
