"""The folder in which the sweep keeps its programs and runs. A file in it is whole or absent."""

import contextlib
import hashlib
import os
import threading
from collections import defaultdict

LOCKS = defaultdict(threading.Lock)


def digest(*parts):
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def digest_of_files(paths):
    return digest(*((path.name, hashlib.sha256(path.read_bytes()).digest()) for path in paths if path.is_file()))


@contextlib.contextmanager
def writing(path):
    """Gives a name to write to. The file takes the path's place at the end."""
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f"{path.name}.{os.getpid()}.{threading.get_ident()}")
    try:
        yield unfinished
        unfinished.rename(path)
    finally:
        unfinished.unlink(missing_ok=True)


def made_once(path, make):
    """The path, after make(name) has written it if it was missing."""
    with LOCKS[path]:
        if not path.exists():
            with writing(path) as unfinished:
                make(unfinished)
    return path
