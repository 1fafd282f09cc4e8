"""`sameframe serve`, driven by the Model Context Protocol's official client.

Run from the repository's root, with the program's path. Expected values are those of docs/why.md.
"""

import asyncio
import base64
import sys

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client


async def main(program):
    arguments = ["serve", "samples/tube/tube.toml", "--port", f"{program} port tube"]
    server = StdioServerParameters(command=program, args=arguments)
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()

        async def call(tool, **options):
            return (await session.call_tool(tool, options)).model_dump(by_alias=True)

        async def ask(tool, **options):
            result = await call(tool, **options)
            assert not result["isError"], result
            return result["structuredContent"]

        tools = {tool.name for tool in (await session.list_tools()).tools}
        questions = {"survey", "find", "peek", "log", "xrefs", "why", "disasm"}
        assert tools == questions | {"picture", "compare"}, tools
        assert (await ask("peek", expression="tube_status", tick=48))["value"] == 10
        assert (await ask("peek", expression="tube_status", tick=47))["value"] == 8
        assert (await ask("why", field="tube_status", tick=48))["writer"]["pc"] == "0x650"
        assert (await ask("log", calls="Tube_Update", tick=5))["entries"]
        assert (await ask("compare", ticks=60))["status"] == "same"
        picture = (await call("picture", tick=48))["content"][0]
        assert base64.b64decode(picture["data"]).startswith(b"\x89PNG")
        refused = await call("peek", expression="tube_stauts")
        assert refused["isError"] and "tube_status" in refused["content"][0]["text"], refused
    print("the MCP client's checks passed")


asyncio.run(main(sys.argv[1]))
