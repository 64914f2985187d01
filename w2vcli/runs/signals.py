"""Putting off the signals that stop a run, until it has been saved."""

import signal
import threading
from typing import Any

STOPS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]


class DeferredStop:
    """While it is entered, Ctrl-C, SIGTERM and a closed terminal are only noted in `heard`.

    A further Ctrl-C stops at once. The others don't, since `timeout` and a closing terminal send theirs twice. Only the
    main thread hears signals. One that the process ignores, as under nohup, stays ignored.
    """

    def __init__(self, wanted: bool) -> None:
        self.wanted = wanted and threading.current_thread() is threading.main_thread()
        self.heard: list[int] = []
        self._handlers: dict[int, Any] = {}

    def __enter__(self) -> "DeferredStop":
        for number in STOPS if self.wanted else ():
            if signal.getsignal(number) not in (signal.SIG_IGN, None):  # None is a handler that Python can't put back
                self._handlers[number] = signal.signal(number, self._hear)
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._handlers.items():
            signal.signal(number, handler)

    def _hear(self, number: int, _: object) -> None:
        if self.heard and number == signal.SIGINT:
            raise KeyboardInterrupt
        self.heard.append(number)

    def deliver(self) -> None:
        """Do what the signal would have done. This returns only if the program's own handler does."""
        number = self.heard[0]
        if not callable(handler := self._handlers[number]):
            raise SystemExit(128 + number)
        handler(number, None)
        self.heard.clear()
