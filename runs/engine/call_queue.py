"""The calls that a worker's items need next: sized, priced and in order."""

import time
from dataclasses import replace

from runs.endpoints import served_model
from runs.engine.item_state import ItemState
from runs.engine.outages import retry_database
from runs.engine.pending_call import PendingCall
from runs.engine.sizing import Sizing
from runs.models import ServedModel


class CallQueue:
    def __init__(self, sizing: Sizing) -> None:
        self.waiting: list[PendingCall] = []
        self._sizing = sizing
        self._served: dict[tuple[int, str], ServedModel] = {}

    def add(self, item: ItemState, *, first: bool) -> PendingCall | None:
        """None if the item has ended. It fails here if its request cannot fit the model's context."""
        if (request := item.request) is None:
            return None
        key = request.endpoint.pk, request.model
        if key not in self._served:
            self._served[key] = retry_database(lambda: served_model(request.endpoint, request.model))
        call = self._planned(item, self._served[key])
        if call.overflows_context():
            item.fail(call.overflow_cause)
            return None
        call.not_before = time.time() + item.wait_seconds
        self.waiting.insert(0 if first else len(self.waiting), call)
        return call

    def due(self, under_way: set[PendingCall]) -> list[PendingCall]:
        now = time.time()
        due = [call for call in self.waiting if call.not_before <= now]
        if not any(self._sizing.untried_model(call.request) for call in due):
            return due
        # A model that never stops reasoning would be paid for the whole of the new room, in every slot.
        busy = {self._sizing.untried_model(call.request) for call in under_way}
        allowed = []
        for call in due:
            model = self._sizing.untried_model(call.request)
            if model is None or model not in busy:
                allowed.append(call)
                busy.add(model)
        return allowed

    def resize(self) -> None:
        self.waiting = [
            replace(self._planned(call.item, call.served), not_before=call.not_before)
            for call in self.waiting
        ]

    def forget_prices(self) -> None:
        self._served.clear()

    def _planned(self, item: ItemState, served: ServedModel) -> PendingCall:
        assert item.request
        request = self._sizing.fitted(item, item.request)
        return PendingCall.plan(item, request, served, self._sizing.overrun(request))
