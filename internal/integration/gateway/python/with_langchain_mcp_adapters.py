"""An agent of LangChain with langchain-mcp-adapters, which starts a process for each call."""

import asyncio
import os

from langchain.agents import create_agent
from langchain_mcp_adapters.client import MultiServerMCPClient

from chat_model import ScriptedModel
from task import args, command, report


async def main():
    model, conversation_id, runs_file = ScriptedModel(), "monday", os.path.abspath("runs.json")
    keep_run = ["-run", conversation_id, "-store", "file", "-store-dsn", runs_file]
    client = MultiServerMCPClient({"files": {"transport": "stdio", "command": command, "args": args + keep_run}})
    agent = create_agent(model, await client.get_tools())
    result = await agent.ainvoke({"messages": "Tidy my notes."})
    report(model.results, result["messages"][-1].content)


asyncio.run(main())
