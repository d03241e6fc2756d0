"""A thread-parallel map for kernels that release the GIL."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import batched

import loky

from inference.core.cancellation import raise_if_cancelled

CORE_COUNT: int = loky.cpu_count()  # unlike os.cpu_count(), limited by the cgroup quota and the CPU affinity
_EXECUTOR = ThreadPoolExecutor(CORE_COUNT, "steadfit-kernel")


def map_parallel[Item, Output](function: Callable[[Item], Output], items: Sequence[Item]) -> list[Output]:
    """Return `[function(item) for item in items]`, computed on up to `CORE_COUNT` threads.

    Items are submitted in batches of `CORE_COUNT`, with a cancellation check before each batch, so that the items of
    another fit never queue behind all of `items`.
    """
    if len(items) == 1:
        return [function(items[0])]
    outputs: list[Output] = []
    for local_item, *pooled_items in batched(items, CORE_COUNT, strict=False):
        raise_if_cancelled()
        pooled_outputs = _EXECUTOR.map(function, pooled_items)
        outputs += [function(local_item), *pooled_outputs]
    return outputs
