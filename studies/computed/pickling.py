"""A result as bytes, so that its size is known and no caller can change what the next one gets."""

import io
import pickle
from dataclasses import dataclass
from typing import Any, Self

# Pickle finds a class by its name, which one like `ByScore[float]` lacks. These bytes never leave the process.
_generic_models: dict[int, type] = {}


@dataclass(frozen=True)
class Pickled:
    objects: bytes
    # Arrays are shared and not copied, and so cannot be written to.
    arrays: list[bytes]

    @classmethod
    def of(cls, value: object) -> Self:
        file, buffers = io.BytesIO(), list[pickle.PickleBuffer]()
        _Pickler(file, protocol=5, buffer_callback=buffers.append).dump(value)
        return cls(file.getvalue(), [bytes(buffer.raw()) for buffer in buffers])

    @property
    def size(self) -> int:
        return len(self.objects) + sum(map(len, self.arrays))

    def load(self) -> Any:
        return pickle.loads(self.objects, buffers=self.arrays)


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, type) and getattr(value, "__pydantic_generic_metadata__", {}).get("origin"):
            _generic_models[id(value)] = value
            return _generic_model, (id(value),)
        return NotImplemented


def _generic_model(number: int) -> type:
    return _generic_models[number]
