"""`pinlore hook CLIENT` as a process: it always exits 0, within its own deadline, as early as it can.

Any other exit status would make some hosts refuse the user's every tool call.
"""

import _thread
import gc
import os
import time

DEADLINES = {"start": 20.0, "end": 2.5}
"""Seconds. `pinlore install` sets the host's own time-outs above these."""
DEADLINE = 10.0


def run(arguments: list[str]) -> None:
    gc.disable()  # Nothing lives long enough to be worth collecting.
    try:
        _serve(arguments[0])
    except BaseException as error:  # A broken installation, a closed pipe, or Ctrl-C.
        _write(2, f"Pinlore's hook failed: {error!r}. Run `pinlore doctor`.")
    os._exit(0)  # Tearing the interpreter down would take longer than judging a command.


def _serve(client: str) -> None:
    from pinlore_server.hooks.call import LARGEST_EVENT, Call

    call, last_word = Call(client), _thread.allocate_lock()

    def finish() -> None:
        last_word.acquire()
        try:
            for descriptor, text in enumerate(call.reply(), 1):
                _write(descriptor, text)
            call.audit()
        finally:
            os._exit(0)

    def keep_deadline() -> None:
        time.sleep(shortest := min(DEADLINES.values()))
        seconds = DEADLINES.get(call.event.moment, DEADLINE) if call.event else shortest
        time.sleep(seconds - shortest)
        cause = "ran out of time" if call.event else "got no whole event on stdin"
        warning = f"Pinlore's hook {cause} after {seconds:g} s, so this step may not have been checked."
        call.fail("deadline", f"{warning} Run `pinlore reindex`, then `pinlore doctor`.")
        finish()

    _thread.start_new_thread(keep_deadline, ())
    call.read(_read(LARGEST_EVENT))
    call.handle()
    finish()


def _read(limit: int) -> bytes:
    """Stdin, or just over `limit` bytes of it. The rest is drained, so that the host's write succeeds."""
    pieces, size = [], 0
    while piece := os.read(0, 2**16):
        if size <= limit:
            pieces.append(piece)
        size += len(piece)
    return b"".join(pieces)


def _write(descriptor: int, text: str) -> None:
    data = f"{text}\n".encode(errors="replace") if text else b""
    try:
        while data:
            data = data[os.write(descriptor, data) :]
    except OSError:
        return
