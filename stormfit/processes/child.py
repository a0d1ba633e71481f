"""The far side of a `ProcessPool`: answers pickled calls on its standard streams until they close."""

import ctypes
import importlib
import os
import pickle
import signal
import sys
import traceback

PR_SET_PDEATHSIG = 1


def confine(memory_bytes: int | None, file_bytes: int | None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group, but the parent decides.
    if sys.platform == "linux":
        import resource

        # The engine holds the GIL, so no thread of ours could notice that the parent has died.
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
        limits = {resource.RLIMIT_AS: memory_bytes, resource.RLIMIT_FSIZE: file_bytes, resource.RLIMIT_CORE: 0}
        for kind, most in limits.items():
            if most is not None and not 0 <= resource.getrlimit(kind)[1] < most:
                resource.setrlimit(kind, (most, most))
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)  # The engine ignores failed writes, and would go on.


def main() -> None:
    calls, answers = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # What C libraries print must not reach the answers.
    sys.path[:], preload, limits = pickle.load(calls)
    confine(*limits)
    for module in preload:
        importlib.import_module(module)
    while calls.peek(1):  # type: ignore[union-attr]
        function, arguments = pickle.load(calls)
        try:
            answer: tuple[object, Exception | None] = function(*arguments), None
        except Exception as error:
            error.add_note(traceback.format_exc())
            answer = None, error
        pickle.dump(answer, answers, pickle.HIGHEST_PROTOCOL)
        answers.flush()
        del function, arguments, answer


if __name__ == "__main__":
    try:
        main()
    except BrokenPipeError:  # The parent has died, and nobody is left to tell.
        os._exit(1)
