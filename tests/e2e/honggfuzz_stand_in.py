"""honggfuzz_stand_in.py HARNESS INPUT...: the fuzzer's end of honggfuzz's persistent mode.

It runs the inputs in order, and starts the harness again after a crash. For each it prints "ok", or
the signal and the seven innermost frames of the sanitizer's report, which is what honggfuzz hashes.
With ONCE in the environment, the program reads its input from the file and never asks for one.
"""
import os
import re
import socket
import struct
import subprocess
import sys
from pathlib import Path

INPUT_FD, CONTROL_FD, FRAMES = 1021, 1023, 7


def start(harness):
    ours, theirs = socket.socketpair()
    os.dup2(theirs.fileno(), CONTROL_FD)
    environment = {**os.environ, "HFUZZ_THREAD_NO": "0", "LD_PRELOAD": os.environ["PRELOAD"],
                   "LSAN_OPTIONS": "detect_leaks=0:log_path=./HF.sanitizer.log"}
    process = subprocess.Popen(harness, env=environment, pass_fds=(INPUT_FD, CONTROL_FD),
                               stderr=subprocess.DEVNULL, shell=True)
    os.close(CONTROL_FD)
    theirs.close()
    assert "ONCE" in os.environ or ours.recv(1) == b"R"
    return process, ours


def main():
    os.dup2(os.memfd_create("input"), INPUT_FD)
    process = None
    for path in sys.argv[2:]:
        size = os.pwrite(INPUT_FD, Path(path).read_bytes(), 0)
        os.ftruncate(INPUT_FD, size)
        if not process:
            process, control = start(sys.argv[1])
        if "ONCE" not in os.environ:
            control.sendall(struct.pack("Q", size))
        if control.recv(1):
            print("ok")
            continue
        status, process = process.wait(), None
        report, = Path().glob("HF.sanitizer.log.*")
        frames = re.findall(r"#\d+ 0x\w*(\w{3}) ", report.read_text())[:FRAMES]
        report.rename("last-report")
        print(f"status {status}:", *frames)


main()
