"""An agent of LangChain, which runs on LangGraph, with the MCP SDK and no adapter."""

import asyncio

from langchain.agents import create_agent
from langchain_core.tools import StructuredTool
from mcp import ClientSession, StdioServerParameters, stdio_client

from chat_model import ScriptedModel
from task import args, command, report


def as_tool(session, tool):
    async def call(**arguments):
        result = await session.call_tool(tool.name, arguments)
        return "\n".join(block.text for block in result.content if block.type == "text")

    return StructuredTool(name=tool.name, description=tool.description or "", args_schema=tool.inputSchema, coroutine=call)


async def main():
    model = ScriptedModel()
    async with stdio_client(StdioServerParameters(command=command, args=args)) as streams, ClientSession(*streams) as session:
        await session.initialize()
        tools = [as_tool(session, tool) for tool in (await session.list_tools()).tools]
        result = await create_agent(model, tools).ainvoke({"messages": "Tidy my notes."})
    report(model.results, result["messages"][-1].content)


asyncio.run(main())
