"""Knowing that memory has run out, without importing torch."""

import re

# Only torch's allocator for a GPU has an error of its own. CUDA, its libraries and the CPU raise a `RuntimeError`.
_SAYS_SO = re.compile("out of memory|_ALLOC_FAILED|DefaultCPUAllocator")


def is_out_of_memory(error: Exception) -> bool:
    if isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryError":
        return True
    return isinstance(error, RuntimeError) and bool(_SAYS_SO.search(str(error)))
