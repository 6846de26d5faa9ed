"""Stands in for the examples' services: bank, claims, finance and records.

It listens on loopback, prints its port, and keeps everything in memory.
GET /writes lists every POST that it has received.
"""

from __future__ import annotations

import argparse
import contextlib
import json
import re
import sys
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

Answer = tuple[int, Any]

PAPER = {"supplier": "Marlow Paper", "item": "A4 paper, box", "quantity": 10}
ENVELOPES = {"supplier": "Marlow Paper", "item": "C5 envelopes, box", "quantity": 4}
RECORDS: dict[str, dict[str, dict[str, Any]]] = {
    "invoices": {
        "INV-7": {"number": "INV-7", "order": "PO-3", **PAPER, "total": 120},
        "INV-8": {"number": "INV-8", "order": "PO-4", **ENVELOPES, "total": 58},
    },
    "orders": {
        "PO-3": {"number": "PO-3", **PAPER, "total": 100},
        "PO-4": {"number": "PO-4", **ENVELOPES, "total": 58},
    },
    "patients": {
        "204518": {"id": "204518", "name": "Ana"},
        "310277": {"id": "310277", "name": "Tomas"},
    },
}
HANDBOOK = [
    "Water damage from a burst pipe or a leaking appliance is covered.",
    "Fire and smoke damage are covered up to the cost of rebuilding.",
    "A claim for theft needs a police report number.",
    "Storm damage to the roof and windows is covered; fences are not.",
    "The deductible, or excess, is $250 for each claim.",
    "The premium plan pays for a hotel or other lodging for up to 30 nights.",
    "An adjuster calls within two working days, and most claims take ten.",
]
# For each path: the fields that it needs, and the name and prefix of its receipt.
WRITES = {
    "/appointments": (["patient", "day"], "id", "A"),
    "/claims": (["policy", "date", "cause", "damage"], "number", "C"),
    "/payments": (["payee", "amount", "pin"], "reference", "R"),
    "/queries": (["invoice", "question"], "id", "Q"),
}
WRONG_PIN = "0000"
LARGEST_BODY = 1024 * 1024


def refusal(status: int, detail: str) -> Answer:
    return status, {"status": status, "detail": detail}


def stems(text: str) -> set[str]:
    return {word[:5] for word in re.findall(r"\w{4,}", text.lower())}


def search_handbook(query: str) -> list[str]:
    wanted = stems(query)
    found = [entry for entry in HANDBOOK if wanted & stems(entry)]
    return sorted(found, key=lambda entry: -len(wanted & stems(entry)))[:3]


class Ledger:
    """Carries out each write once for its idempotency key."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.received: list[dict[str, Any]] = []
        self.answered: dict[str, tuple[tuple[str, Any], Answer]] = {}
        self.counts: Counter[str] = Counter()

    def write(self, path: str, key: str, body: Any) -> Answer:
        with self.lock:
            repeated = key in self.answered
            if repeated:
                request, answer = self.answered[key]
                if request != (path, body):
                    answer = refusal(422, "That key was used for another request.")
            else:
                answer = self.carry_out(path, body)
                if key:
                    self.answered[key] = (path, body), answer
            entry = {"path": path, "key": key, "body": body, "status": answer[0]}
            self.received.append({**entry, "repeated": repeated})
            return answer

    def carry_out(self, path: str, body: Any) -> Answer:
        if path not in WRITES:
            return refusal(404, "There is no such route.")
        fields, receipt, prefix = WRITES[path]
        if not isinstance(body, dict) or any(body.get(name) is None for name in fields):
            return refusal(400, f"Send a JSON object with {', '.join(fields)}.")
        if body.get("pin") == WRONG_PIN:
            return refusal(402, "The PIN is wrong.")
        self.counts[path] += 1
        return 201, {receipt: f"{prefix}-{self.counts[path]}"}


class Handler(BaseHTTPRequestHandler):
    ledger = Ledger()

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        table, _, name = unquote(url.path).lstrip("/").partition("/")
        if url.path == "/writes":
            self.answer(200, list(self.ledger.received))
        elif url.path == "/faq":
            query = " ".join(parse_qs(url.query).get("q", []))
            self.answer(200, {"answers": search_handbook(query)})
        elif record := RECORDS.get(table, {}).get(name.upper()):
            self.answer(200, record)
        else:
            self.answer(*refusal(404, "There is no such record."))

    def do_POST(self) -> None:
        body = None
        with contextlib.suppress(ValueError):
            length = int(self.headers.get("Content-Length", 0))
            if 0 < length <= LARGEST_BODY:
                body = json.loads(self.rfile.read(length))
        key = self.headers.get("Idempotency-Key", "").strip('"')
        self.answer(*self.ledger.write(urlsplit(self.path).path, key, body))

    def answer(self, status: int, body: Any) -> None:
        content = json.dumps(body).encode()
        media = "application/json" if status < 400 else "application/problem+json"
        # A client that has gone does not undo its write.
        with contextlib.suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", media)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, format: str, *args: Any) -> None:
        """Stays quiet, since it often shares a terminal with the conversation."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("port", type=int, nargs="?", default=8970, help="0 for any")
    port = parser.parse_args().port
    try:
        server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
    except (OSError, OverflowError) as error:
        sys.exit(f"cannot listen on port {port}: {error}")
    print(server.server_port, flush=True)
    with server, contextlib.suppress(KeyboardInterrupt):
        server.serve_forever()


if __name__ == "__main__":
    main()
