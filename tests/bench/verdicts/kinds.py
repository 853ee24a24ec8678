"""kinds.py KIND FILE: handles the file's words in one way. verdicts.py says which ways grow."""
import json
import re
import sys

kind = sys.argv[1]
with open(sys.argv[2]) as file:
    text = file.read()
kept: list[object] = []
seen: dict[str, list[str]] = {}
for word in text.split():
    if kind == "in" and word not in kept:
        kept.append(word)
    if kind == "insert":
        kept.insert(0, json.loads(json.dumps({"key": word})))
    if kind == "dict":
        seen[word] = [word]
    if kind == "json":
        kept.append(json.loads(json.dumps({"key": word})))
if kind == "regex":
    re.search(r"[w0-9 ]+!", text)
if kind == "sorted":
    sorted(text.split(), key=lambda word: word[::-1])
