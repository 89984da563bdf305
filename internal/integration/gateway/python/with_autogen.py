"""An agent of AutoGen behind the gateway."""

import asyncio
import json

from autogen_agentchat.agents import AssistantAgent
from autogen_core import FunctionCall
from autogen_core.models import CreateResult, FunctionExecutionResultMessage, RequestUsage
from autogen_ext.models.replay import ReplayChatCompletionClient
from autogen_ext.tools.mcp import McpWorkbench, StdioServerParams

from task import ANSWER, args, calls, command, report


class ScriptedModel(ReplayChatCompletionClient):
    def __init__(self):
        info = {"function_calling": True, "vision": False, "json_output": False, "structured_output": False, "family": "unknown"}
        super().__init__([], model_info=info)

    async def create(self, messages, **_):
        self.results = [message.content[0].content for message in messages if isinstance(message, FunctionExecutionResultMessage)]
        step, usage = len(self.results), RequestUsage(prompt_tokens=0, completion_tokens=0)
        if step == len(calls):
            return CreateResult(finish_reason="stop", content=ANSWER, usage=usage, cached=False)
        call = FunctionCall(id=str(step), name=calls[step]["name"], arguments=json.dumps(calls[step]["arguments"]))
        return CreateResult(finish_reason="function_calls", content=[call], usage=usage, cached=False)


async def main():
    model = ScriptedModel()
    async with McpWorkbench(StdioServerParams(command=command, args=args, read_timeout_seconds=330)) as files:
        agent = AssistantAgent("assistant", model_client=model, workbench=files, max_tool_iterations=20)
        result = await agent.run(task="Tidy my notes.")
    report(model.results, result.messages[-1].content)


asyncio.run(main())
