#!/usr/bin/env python3
"""Measures how `onbook read` understands real replies, typed values and whole dialogues.

The first half of each kind of reply, of each locale and type of value, and of the dialogues is for tuning.
The second half is only ever reported: none of its rows can be shown.
"""

import argparse
import json
import random
import re
import statistics
import subprocess
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Row = dict[str, Any]

# The day on which the dialogues take place.
DIALOGUE_NOW = "2019-03-01T09:00:00Z"
GROUPS: dict[str, Callable[[Row], str]] = {
    "replies": lambda row: row["kind"],
    "values": lambda row: f"{row['locale']} {row['variables']['value']['type']}",
    "dialogues": lambda _: "all",
}


@dataclass
class Result:
    row: Row
    values: Row | None
    model_calls: int
    micros: int

    def has_right(self, name: str) -> bool:
        kind = self.row["variables"][name]["type"]
        return comparable((self.values or {}).get(name), kind) == comparable(self.row["expect"][name], kind)

    def is_right(self) -> bool:
        expect = self.row["expect"]
        return (
            self.values is not None
            and self.values.keys() == expect.keys()
            and all(map(self.has_right, expect))
        )

    def is_plain(self) -> bool:
        row = self.row
        asks_text = any(row["variables"][name]["type"] == "text" for name in row["asking"])
        return row["kind"] in ("answer", "yes", "no") and "?" not in row["reply"] and not asks_text

    def is_false_yes(self) -> bool:
        return (self.values or {}).get("confirmed") is True and self.row["expect"].get(
            "confirmed"
        ) is not True


class Reader:
    """One running `onbook read`."""

    def __init__(self, process: subprocess.Popen[str]) -> None:
        assert process.stdin and process.stdout
        self.rows, self.answers = process.stdin, process.stdout
        self.results: list[Result] = []

    def read(self, row: Row) -> Result:
        unlabelled = {key: value for key, value in row.items() if key not in ("expect", "kind")}
        print(json.dumps(unlabelled), file=self.rows, flush=True)
        line = self.answers.readline()
        if not line:
            raise SystemExit("`onbook read` has stopped")
        answer = json.loads(line)
        self.results.append(Result(row, answer["values"], answer["model_calls"], answer["micros"]))
        return self.results[-1]


def comparable(value: object, kind: str) -> object:
    if not isinstance(value, str):
        return value
    return re.sub(r"\D", "", value) if kind == "phone" else value.casefold()


def load(folder: Path, name: str, held_out: bool, sample: int | None) -> list[Row]:
    groups: dict[str, list[Row]] = defaultdict(list)
    with (folder / f"{name}.jsonl").open(encoding="utf-8") as lines:
        for row in map(json.loads, lines):
            groups[GROUPS[name](row)].append(row)
    rows = []
    for group in groups.values():
        middle = len(group) // 2
        rows += group[middle:] if held_out else group[:middle]
    return rows if sample is None else random.Random(0).sample(rows, min(sample, len(rows)))


def share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / whole:.1%})" if whole else "none"


def print_table(heading: str, outcomes: list[tuple[str, bool, bool]]) -> None:
    """Each outcome is its group, whether it was answered, and whether it was right."""
    print(f"{heading:16} {'rows':>6} {'answered':>9} {'right':>6}")
    for group in sorted({group for group, _, _ in outcomes}):
        own = [outcome for outcome in outcomes if outcome[0] == group]
        print(f"{group:16} {len(own):6} {sum(each[1] for each in own):9} {sum(each[2] for each in own):6}")
    print()


def measure_rows(reader: Reader, name: str, rows: list[Row], show: bool) -> None:
    results = [reader.read(row) for row in rows]
    answered = [result for result in results if result.values is not None]
    right = sum(result.is_right() for result in results)
    print_table(
        name,
        [(GROUPS[name](each.row), each.values is not None, each.is_right()) for each in results],
    )
    by_type = [
        (
            each.row["variables"][variable]["type"],
            each.values is not None,
            each.has_right(variable),
        )
        for each in results
        for variable in each.row["expect"]
    ]
    print_table("labels by type", by_type)
    plain = [result for result in results if result.is_plain()]
    print("rows exactly right:    ", share(right, len(results)))
    print("answers exactly right: ", share(right, len(answered)))
    print(
        "plain replies answered:",
        share(sum(result.values is not None for result in plain), len(plain)),
    )
    print("false yeses:           ", sum(result.is_false_yes() for result in results))
    for result in answered:
        if show and not result.is_right():
            print(
                *(result.row[key] for key in ("id", "question", "reply", "expect")),
                result.values,
                sep=" | ",
            )


def ends_right(reader: Reader, dialogue: Row, show: bool) -> bool:
    """Each turn is read by an agent that asks for what it still lacks, and knows only what it has read."""
    known: Row = {}
    expect: Row = {}
    for turn in dialogue["turns"]:
        row = {
            "id": dialogue["id"],
            "now": DIALOGUE_NOW,
            "question": turn["system"] or "",
            "asking": [name for name in dialogue["required"] if name not in known],
            "variables": dialogue["variables"],
            "known": known,
            "reply": turn["user"],
        }
        known = known | (reader.read(row).values or {})
        expect |= turn["informs"]
    end = Result({"variables": dialogue["variables"], "expect": expect}, known, 0, 0)
    if show and not end.is_right():
        print(dialogue["id"], expect, known, sep=" | ")
    return end.is_right()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the .jsonl files")
    parser.add_argument("file", choices=GROUPS)
    parser.add_argument("--onbook", default="target/release/onbook", help="the program to measure")
    parser.add_argument("--dir", default=".", help="the workspace whose `understand` model is used")
    parser.add_argument("--no-model", action="store_true")
    parser.add_argument("--sample", type=int, metavar="N", help="the same N rows of the half each time")
    half = parser.add_mutually_exclusive_group()
    half.add_argument("--held-out", action="store_true", help="the half that nothing is tuned on")
    half.add_argument("--show", action="store_true", help="print the wrong answers of the tuning half")
    args = parser.parse_args()

    rows = load(args.data, args.file, args.held_out, args.sample)
    command = [args.onbook, "read", "--timed", "--dir", args.dir] + ["--no-model"] * args.no_model
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
    ) as process:
        reader = Reader(process)
        if args.file == "dialogues":
            print(
                "dialogues that end right:",
                share(sum(ends_right(reader, row, args.show) for row in rows), len(rows)),
            )
        else:
            measure_rows(reader, args.file, rows, args.show)
    turns = reader.results
    unaided = sum(turn.values is not None and turn.model_calls == 0 for turn in turns)
    print("read with no model:    ", share(unaided, len(turns)))
    for label, timed in (
        ("a turn", turns),
        ("with a model call", [turn for turn in turns if turn.model_calls]),
    ):
        if micros := [turn.micros for turn in timed]:
            print(f"{label}: median {statistics.median(micros):,.0f} µs, slowest {max(micros):,} µs")
    raise SystemExit(process.returncode)


if __name__ == "__main__":
    main()
