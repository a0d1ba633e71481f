"""The program of a `ProcessPool`'s child: answers pickled calls on its standard streams until they close.

Its first answer says whether it could start: None, or the error that an import raised. After that, each message is a
pair: `value` or `error` ends a call, and `question` waits for the parent's reply in mid-call.
"""

import ctypes
import importlib
import os
import pickle
import signal
import sys
import threading
import traceback

PR_SET_PDEATHSIG = 1


def confine(memory_bytes: int | None, file_bytes: int | None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group, but the parent decides.
    if sys.platform == "linux":
        import resource

        limits = {resource.RLIMIT_AS: memory_bytes, resource.RLIMIT_FSIZE: file_bytes, resource.RLIMIT_CORE: 0}
        for kind, most in limits.items():
            if most is not None and not 0 <= resource.getrlimit(kind)[1] < most:
                resource.setrlimit(kind, (most, most))
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)  # The engine ignores failed writes, and would go on.


def import_error(modules: tuple[str, ...]) -> str | None:
    try:
        for module in modules:
            importlib.import_module(module)
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    return None


def main() -> None:
    calls, answers = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # What C libraries print must not reach the answers.

    def send(message: object) -> None:
        pickle.dump(message, answers, pickle.HIGHEST_PROTOCOL)
        answers.flush()

    turn = threading.Lock()

    def ask(*question: object) -> object:
        with turn:
            send(("question", question))
            kind, reply = pickle.load(calls)
        if kind == "error":
            raise reply
        return reply

    sys.path[:], has_watchdog, preload, limits = pickle.load(calls)
    if not has_watchdog:
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    confine(*limits)
    send(import_error(preload))
    while calls.peek(1):  # type: ignore[union-attr]
        function, arguments, may_ask = pickle.load(calls)
        try:
            answer = "value", function(ask, *arguments) if may_ask else function(*arguments)
        except Exception as error:
            error.add_note(traceback.format_exc())
            answer = "error", error
        send(answer)
        del function, arguments, answer  # An idle child should hold no model in memory.


if __name__ == "__main__":
    try:
        main()
    except (BrokenPipeError, EOFError):  # The parent has died, and nobody is left to tell.
        os._exit(1)
