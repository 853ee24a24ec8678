"""contained.py KIND FILE: a parser of what make_containers.py has wrapped. It trusts a count after
"rows=", and each comma copies what came before it."""
import os
import sys

sys.path.insert(0, os.path.join(os.path.dirname(__file__), "../cases"))
opener = getattr(__import__("make_containers"), "open_" + sys.argv[1])
with open(sys.argv[2], "rb") as file:
    data = file.read()
try:
    content = opener(data)
    rows = int(content.partition(b"rows=")[2].partition(b";")[0] or 0)
except Exception:
    sys.exit(1)
bytes(min(rows, 1 << 21) * 1000)
for at, byte in enumerate(content):
    if byte == ord(","):
        bytes(10 * at)
