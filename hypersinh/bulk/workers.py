"""Spreads a job's batches over this machine's cores or a Ray cluster, and returns their outcomes in order."""

import logging
import math
import multiprocessing
import os
import pickle
import signal
import threading
import time
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from itertools import chain, islice
from typing import Any

from hypersinh.bulk.classifier import Classifier, Outcome, Plan, from_json, read_in_worker
from hypersinh.bulk.inputs import Item
from hypersinh.errors import HypersinhError, InputError, needs_extra

Batch = list[Item]
Done = Generator[tuple[Batch, list[Outcome]], None, None]

RAY_BATCHES_PER_CORE = 16  # in flight at once: enough to keep a cluster busy, too few for Ray to spill them to disk


def on_cores(classifier: Classifier, batches: Iterator[Batch], cores: int, seconds_alone: float) -> Done:
    """This process works alone at first, since a short job is done before others could have started."""
    alone_until = time.monotonic() + (seconds_alone if cores > 1 else math.inf)
    while time.monotonic() < alone_until and (batch := next(batches, None)):
        yield batch, classifier.read([item.content for item in batch])
    if not (first := list(islice(batches, cores))):
        return
    # ONNX Runtime does not survive a fork.
    pool = ProcessPoolExecutor(len(first), multiprocessing.get_context("spawn"), _exit_with_parent)
    pending: deque[tuple[Batch, Future[list[str]]]] = deque()
    try:
        for batch in chain(first, batches):
            pending.append((batch, pool.submit(read_in_worker, classifier.plan, [item.content for item in batch])))
            if len(pending) > 2 * cores:
                oldest, future = pending.popleft()
                yield _paired(oldest, future.result())
        for batch, future in pending:
            yield _paired(batch, future.result())
    except BrokenProcessPool:
        raise InputError("A worker was killed, perhaps for lack of memory. Try fewer --workers.") from None
    finally:
        pool.shutdown(cancel_futures=True)


def on_ray(plan: Plan, batches: Iterator[Batch], address: str) -> Done:
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    with needs_extra("ray"):
        import pyarrow
        import ray
        import ray.data

    if address in ("", "local"):  # Ray would start a cluster of its own
        raise InputError("--ray needs the address of a running cluster. Without it, all of this machine's cores work.")
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, ValueError):
        raise InputError(f"No Ray cluster answers at {address}. Give its head's HOST:PORT.") from None
    try:
        context = ray.data.DataContext.get_current()
        context.execution_options.preserve_order = True
        context.enable_progress_bars = context.print_on_execution_start = False
        logging.getLogger("ray.data").setLevel(logging.ERROR)
        while window := list(
            islice(batches, RAY_BATCHES_PER_CORE * max(1, int(ray.cluster_resources().get("CPU", 1))))
        ):
            blocks = [pyarrow.table({"work": [pickle.dumps((plan, [item.content for item in b]))]}) for b in window]
            rows = ray.data.from_arrow(blocks).map(_read_on_node).iter_rows()
            for batch, row in zip(window, rows, strict=True):
                if isinstance(replies := pickle.loads(row["replies"]), HypersinhError):
                    raise replies
                yield _paired(batch, replies)
    finally:
        ray.shutdown()


def _read_on_node(row: dict[str, Any]) -> dict[str, bytes]:
    try:
        return {"replies": pickle.dumps(read_in_worker(*pickle.loads(row["work"])))}
    except HypersinhError as error:  # returned, since Ray would bury a raised one in its own
        return {"replies": pickle.dumps(error)}


def _paired(batch: Batch, replies: Iterable[str]) -> tuple[Batch, list[Outcome]]:
    return batch, [from_json(item.content, reply) for item, reply in zip(batch, replies, strict=True)]


def _exit_with_parent() -> None:
    """Leave Ctrl-C to the parent, and end with it however it ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def end_with(parent: multiprocessing.process.BaseProcess) -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=end_with, args=[multiprocessing.parent_process()], daemon=True).start()
