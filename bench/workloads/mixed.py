"""Keeps many parts of the CPython interpreter busy, and prints the wall time that the work took.

Usage: mixed.py seconds SECONDS_OF_CPU_TIME | mixed.py rounds COUNT
"""
import ast
import collections
import decimal
import difflib
import json
import pickle
import random
import re
import sys
import time
from pathlib import Path

SOURCE = Path(difflib.__file__).read_text()
WORDS = re.findall(r"\w+", SOURCE)
random.seed(1)
ROWS = [{"id": i, "name": random.choice(WORDS), "score": random.random()} for i in range(5000)]


def one_round() -> None:
    compile(ast.parse(SOURCE), "difflib", "exec")
    json.loads(json.dumps(ROWS))
    pickle.loads(pickle.dumps(ROWS))
    sorted(ROWS, key=lambda row: (row["name"], row["score"]))
    collections.Counter(re.findall(r"\w+", SOURCE)).most_common(10)
    difflib.SequenceMatcher(None, WORDS[:1500], WORDS[200:1700]).ratio()
    sum(decimal.Decimal(i) / 7 for i in range(3000))


def main(unit: str, amount: str) -> None:
    start = time.perf_counter()
    if unit == "rounds":
        for _ in range(int(amount)):
            one_round()
    else:
        deadline = time.process_time() + float(amount)
        while time.process_time() < deadline:
            one_round()
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main(*sys.argv[1:])
