"""A thread that runs jobs by urgency, and a job that is asked for twice only once."""

import threading
import time
from collections.abc import Callable, Hashable
from typing import NamedTuple


class _Job(NamedTuple):
    rank: int
    due: float
    run: Callable[[], object]


class Worker:
    def __init__(self, name: str, on_error: Callable[[Exception], object]) -> None:
        self._on_error = on_error
        self._jobs: dict[Hashable, _Job] = {}
        self._running: _Job | None = None
        self._changed = threading.Condition()
        self.closed = False
        threading.Thread(target=self._work, name=name, daemon=True).start()

    def submit(self, key: Hashable, run: Callable[[], object], *, rank: int = 0, delay: float = 0) -> None:
        """The lowest rank runs first and, within a rank, the latest. Asking again postpones nothing."""
        with self._changed:
            due = time.monotonic() + delay
            earlier = self._jobs.pop(key, None)
            self._jobs[key] = _Job(rank, min(due, earlier.due) if earlier else due, run)
            self._changed.notify_all()

    def wait(self, rank: int, timeout: float) -> bool:
        """Until no job up to this rank is left. False if the time ran out."""

        def is_done() -> bool:
            jobs = (*self._jobs.values(), self._running)
            return self.closed or not any(job and job.rank <= rank for job in jobs)

        with self._changed:
            return self._changed.wait_for(is_done, max(timeout, 0))

    def close(self) -> None:
        with self._changed:
            self.closed = True
            self._changed.notify_all()

    def _work(self) -> None:
        while job := self._next():
            try:
                job.run()
            except Exception as error:
                self._on_error(error)

    def _next(self) -> _Job | None:
        with self._changed:
            self._running = None
            self._changed.notify_all()
            while not self.closed:
                now = time.monotonic()
                if due := [key for key, job in reversed(self._jobs.items()) if job.due <= now]:
                    self._running = self._jobs.pop(min(due, key=lambda key: self._jobs[key].rank))
                    return self._running
                self._changed.wait(min((job.due - now for job in self._jobs.values()), default=None))
            return None
