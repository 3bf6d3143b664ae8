"""Engines that run queues in order: their ordering, their timeline and its files."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from irc.backends.engines.buses import QueuedBus
from irc.backends.engines.ordering import Order, Tokens
from irc.backends.engines.timeline import Task, Timeline, run_tasks, time_tasks
from irc.backends.engines.trace import trace_files


def test_order_passes_through_a_third_engine_and_no_further():
    tokens = Tokens([[], [], ["ab"], ["bc"]], [["ab"], [], ["bc"], []])
    order = Order.of(["a", "a", "b", "c"], tokens.waits())
    assert [order.is_before(task, 3) for task in range(3)] == [True, False, True]
    assert not order.stuck


def test_a_task_may_wait_for_a_later_one():
    assert list(Order.of(["a", "a", "b"], [[2], [], []]).clocks) == [2, 0, 1]
    assert Order.of(["a", "a", "b"], [[2], [], [1]]).stuck == [0, 2]


def timeline():
    tasks = [
        Task("a", "long", "", 10, "bus", 100),
        Task("b", "short", "", 30, "bus", 20),
        Task("c", "<work> & \0", "", 50),
        Task("b", "short", "", 5),
    ]
    return Timeline(("a", "b", "c"), 100, run_tasks(tasks, [[], [], [1], []]), ((1, 2),))


def test_tasks_share_a_resource_while_both_use_it():
    ends = [(span.start, span.end) for span in timeline().spans]
    assert ends == [(0, 130), (0, 70), (70, 120), (70, 75)]
    busy = {"a": 130, "b": 75, "c": 50, "bus": 120}
    assert timeline().utilisation() == pytest.approx({k: n / 130 for k, n in busy.items()})


def test_an_engine_with_two_queues_takes_the_ready_head_that_is_earliest_in_the_program():
    tasks = [
        Task("a", "", "", 15),
        Task("b", "", "", 10, queue="x"),
        *(Task("b", "", "", 10, queue="y") for _ in range(3)),
    ]
    assert time_tasks(tasks, [[], [0], [], [], []], {}, 100).starts == [100, 120, 100, 110, 130]


def test_a_queued_bus_frees_the_engine_and_serves_one_transfer_at_a_time():
    tasks = [
        Task("a", "", "", 10, "bus", 100),
        Task("a", "", "", 10, "bus", 5),
        Task("b", "", "", 1),
    ]
    times = time_tasks(tasks, [[], [], [1]], {"bus": QueuedBus(latency=30)})
    assert times == ([0, 10, 135], [130, 135, 136])


def test_the_trace_and_the_picture_are_well_formed():
    files = trace_files(timeline().then(timeline()), "a </text> b", Path("t.json"))
    events = json.loads(files[Path("t.json")])["traceEvents"]
    slices = [(event["ts"], event["dur"]) for event in events if event["ph"] == "X"]
    assert slices[2] == (0.7, 0.5) and slices[6] == (2.0, 0.5)
    assert [event["tid"] for event in events if event["ph"] in "sf"] == [2, 3, 2, 3]
    texts = list(ElementTree.fromstring(files[Path("t.svg")]).itertext())
    assert "a </text> b: 260 modelled cycles, 2.6 µs at 100 MHz" in texts and "<work> & ?" in texts
