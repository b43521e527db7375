"""Python handles a signal only once a driver's C code returns, which may be after a scan of an hour."""

import signal
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress


@contextmanager
def cancelling_on_interrupt(cancel: Callable[[], None]) -> Iterator[None]:
    """Calls `cancel` from another thread as soon as Ctrl-C or SIGTERM arrives."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def watch() -> None:
        while number := received.recv(1):
            if number[0] in (signal.SIGINT, signal.SIGTERM):
                # The server may have gone, and the interruption is what is to be told.
                with suppress(Exception):
                    cancel()

    received, sent = socket.socketpair()
    with received, sent:
        sent.setblocking(False)
        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        earlier = signal.set_wakeup_fd(sent.fileno())
        try:
            yield
        finally:
            signal.set_wakeup_fd(earlier)
            sent.close()
            watcher.join()
