"""The scripted model, for LangChain and LangGraph."""

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult

from task import ANSWER, calls


class ScriptedModel(BaseChatModel):
    results: list = []

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **_):
        return self

    def _generate(self, messages, stop=None, run_manager=None, **_):
        self.results = [message.content for message in messages if message.type == "tool"]
        step = len(self.results)
        reply = AIMessage(ANSWER)
        if step < len(calls):
            reply = AIMessage("", tool_calls=[{"id": str(step), "name": calls[step]["name"], "args": calls[step]["arguments"]}])
        return ChatResult(generations=[ChatGeneration(message=reply)])
