"""Formats, parses and sorts records in CPython.

Usage: records.py ROUNDS WORK, where WORK is how many long divisions (x_divrem) a round has.
"""
import json
import re
import sys

rounds, work = map(int, sys.argv[1:])
dividend, divisor = 7**2400, 11**900
pattern = re.compile(r"(\w+)-(\d+)")
for turn in range(rounds):
    records = [{"name": f"item-{i * 7919 % 1000}", "size": i * 0.5, "tags": [i, turn]} for i in range(600)]
    records = json.loads(json.dumps(records))
    records.sort(key=lambda record: record["name"])
    totals = {}
    for record in records:
        number = int(pattern.match(record["name"]).group(2))
        totals[number % 50] = totals.get(number % 50, 0) + record["size"]
    for _ in range(work):
        dividend % divisor
