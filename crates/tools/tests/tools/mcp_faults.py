"""A stdio MCP server that misbehaves on request. Its argument is how it meets a probe: `exit` or `ignore`."""

import json
import os
import sys
import time

PAGES = {None: ("whoami", ""), "": ("crash", "last"), "last": ("hang", None)}

print("Starting up", flush=True)
for line in sys.stdin:
    request = json.loads(line)
    method, params = request["method"], request["params"]
    if method == "server/discover" and sys.argv[1] == "exit":
        sys.exit(1)
    elif method == "server/discover" or "id" not in request:
        continue
    elif method == "initialize":
        answer = {"result": {"protocolVersion": "2024-11-05"}}
    elif method == "tools/list":
        name, cursor = PAGES[params.get("cursor")]
        answer = {
            "result": {"tools": [{"name": name, "inputSchema": {"type": "object"}}], "nextCursor": cursor}
        }
    elif params["name"] == "crash":
        sys.exit(f"cannot use {os.environ['TOKEN']}")
    elif params["name"] == "hang":
        time.sleep(60)
    elif params["name"] == "whoami":
        text = json.dumps({"pid": os.getpid(), "env": list(os.environ), "request": line})
        answer = {"result": {"content": [{"type": "text", "text": text}]}}
    else:
        answer = {"error": {"code": int(params["name"]), "message": "no"}}
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
