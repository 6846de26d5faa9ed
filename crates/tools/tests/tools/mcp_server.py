"""An MCP server on the official SDK: `stdio`, or `http`, which prints its port. `--old` hides the newer revision."""

import asyncio
import json
import os
import socket
import sys
import time
from typing import Annotated

import uvicorn
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import BaseModel, Field

server = MCPServer("shop", log_level="CRITICAL")


class Order(BaseModel):
    number: str
    total: float
    note: str | None = None


@server.tool(annotations={"readOnlyHint": True})
def get_order(
    number: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Number"})], full: bool = False
) -> Order:
    """Read one order."""
    return Order(number=number, total=12.5)


@server.tool(structured_output=False)
def refund() -> str:
    raise ToolError("already refunded")


@server.tool(structured_output=False)
async def slow() -> str:
    await asyncio.sleep(60)
    return "late"


@server.tool(structured_output=False)
def revision(context: Context) -> str:
    return context.request_context.protocol_version


if "stdio" in sys.argv:
    if "--slow" in sys.argv:
        time.sleep(6)
    if "--old" in sys.argv:
        probe = json.loads(os.read(0, 65536))
        print(
            json.dumps({"jsonrpc": "2.0", "id": probe["id"], "error": {"code": -32601, "message": "?"}}),
            flush=True,
        )
    server.run()
else:
    app = server.streamable_http_app()

    async def gate(scope, receive, send):
        if "--old" in sys.argv and b"mcp-method" in dict(scope.get("headers", [])):
            await send({"type": "http.response.start", "status": 400})
            await send({"type": "http.response.body"})
        else:
            await app(scope, receive, send)

    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    uvicorn.Server(uvicorn.Config(gate, log_level="critical")).run([listener])
