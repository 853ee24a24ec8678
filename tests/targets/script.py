"""script.py FILE: the file's first word says what is done with the rest. The comments mark the
lines that tests expect to be blamed."""
import ctypes
import json
import re
import sys
import threading
import time
import zlib


def trim(text):
    return re.sub(r" +$", "", text)  # line of trim


class Words:
    def parse(self, text):
        words = text.split()
        return [word for i, word in enumerate(words) if word not in words[:i]]  # line of words


class Lines:
    def parse(self, text):
        seen = []
        for word in text.split():
            if word not in seen:  # line of lines
                seen.append(word)


def reserve(text):
    return bytes(int(text))  # line of reserve


def gather(text):
    return [bytes(50000) and i for i in range(int(text))]  # line of gather


def shout(text):
    while text:
        sys.stdout.write("a" * 100000)  # line of shout


def nest(text):
    sys.setrecursionlimit(10**6)
    return json.loads(text)


def crash(text):
    return ctypes.string_at(int(text))


def wait(text):
    time.sleep(int(text))  # line of wait


def pack(text):
    while text:
        zlib.compress(PACKED, 9)  # line of pack


def thread(text):
    worker = threading.Thread(target=trim, args=(text,))
    worker.start()
    worker.join()


PACKED = " ".join(str(i * i) for i in range(20000)).encode()
with open(sys.argv[1], encoding="latin-1") as file:
    kind, _, rest = file.read().partition(":")
{"words": Words().parse, "lines": Lines().parse}.get(kind, globals().get(kind, len))(rest)
