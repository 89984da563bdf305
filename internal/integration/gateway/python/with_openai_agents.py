"""An agent of OpenAI Agents behind the gateway."""

import asyncio
import json

from agents import Agent, Model, ModelResponse, Runner, Usage, set_tracing_disabled
from agents.mcp import MCPServerStdio
from openai.types.responses import ResponseFunctionToolCall, ResponseOutputMessage, ResponseOutputText

from task import ANSWER, args, calls, command, report


class ScriptedModel(Model):
    async def get_response(self, system_instructions, input, *_, **__):
        self.results = [item["output"] for item in input if item.get("type") == "function_call_output"]
        step = len(self.results)
        if step < len(calls):
            name, arguments = calls[step]["name"], json.dumps(calls[step]["arguments"])
            item = ResponseFunctionToolCall(type="function_call", call_id=str(step), name=name, arguments=arguments)
        else:
            text = ResponseOutputText(type="output_text", text=ANSWER, annotations=[])
            item = ResponseOutputMessage(type="message", id="last", role="assistant", status="completed", content=[text])
        return ModelResponse(output=[item], usage=Usage(), response_id=None)

    def stream_response(self, *_, **__):
        raise NotImplementedError("the program does not stream")


async def main():
    set_tracing_disabled(True)
    model = ScriptedModel()
    async with MCPServerStdio({"command": command, "args": args}, client_session_timeout_seconds=330) as files:
        agent = Agent(name="assistant", model=model, mcp_servers=[files])
        result = await Runner.run(agent, "Tidy my notes.")
    report(model.results, result.final_output)


asyncio.run(main())
