// Runs an agent of a real framework against an MCP server over stdio. Its model
// is a script, which makes one call in each turn and then answers. It prints the
// tools that the model was shown, the results that it read, and the answer.
//
//   node agents.js langchain|langgraph|openai-agents '[{"name":…,"arguments":…}]' COMMAND ARG…
const [framework, script, command, ...args] = process.argv.slice(2);
const calls = JSON.parse(script);
const seen = { tools: [], results: [] };

// next returns the call of the turn after these results, if there is one.
function next(results) {
  seen.results = results.map((result) => (typeof result === "string" ? result : JSON.stringify(result)));
  const call = calls[results.length];
  return call && { ...call, id: `call_${results.length}` };
}

async function withLangChainTools(run) {
  const { BaseChatModel } = await import("@langchain/core/language_models/chat_models");
  const { AIMessage } = await import("@langchain/core/messages");
  const { MultiServerMCPClient } = await import("@langchain/mcp-adapters");

  class Scripted extends BaseChatModel {
    _llmType() {
      return "scripted";
    }
    bindTools(tools) {
      seen.tools = tools.map((tool) => tool.name);
      return this;
    }
    async _generate(messages) {
      const call = next(messages.filter((m) => m.type === "tool").map((m) => m.content));
      const message = new AIMessage(call ? { content: "", tool_calls: [{ id: call.id, name: call.name, args: call.arguments }] } : "All done.");
      return { generations: [{ text: message.text, message }] };
    }
  }

  const client = new MultiServerMCPClient({
    prefixToolNameWithServerName: false, // so that tools have the names that refusals use
    mcpServers: { files: { transport: "stdio", command, args } },
  });
  const tools = await client.getTools();
  try {
    const agent = await run(new Scripted({}), tools);
    const { messages } = await agent.invoke({ messages: [{ role: "user", content: "Go." }] });
    return messages.at(-1).text;
  } finally {
    await client.close();
  }
}

const frameworks = {
  langchain: () =>
    withLangChainTools(async (model, tools) => {
      const { createAgent } = await import("langchain");
      return createAgent({ model, tools });
    }),

  langgraph: () =>
    withLangChainTools(async (model, tools) => {
      const { MessagesAnnotation, START, StateGraph } = await import("@langchain/langgraph");
      const { ToolNode, toolsCondition } = await import("@langchain/langgraph/prebuilt");
      return new StateGraph(MessagesAnnotation)
        .addNode("model", async ({ messages }) => ({ messages: [await model.bindTools(tools).invoke(messages)] }))
        .addNode("tools", new ToolNode(tools))
        .addEdge(START, "model")
        .addConditionalEdges("model", toolsCondition)
        .addEdge("tools", "model")
        .compile();
    }),

  "openai-agents": async () => {
    const { Agent, MCPServerStdio, run, setTracingDisabled, Usage } = await import("@openai/agents");
    setTracingDisabled(true);
    const model = {
      async getResponse({ input, tools }) {
        seen.tools = tools.map((tool) => tool.name);
        const call = next([input].flat().filter((item) => item.type === "function_call_result").map((item) => item.output));
        const item = call
          ? { type: "function_call", callId: call.id, name: call.name, arguments: JSON.stringify(call.arguments) }
          : { type: "message", role: "assistant", status: "completed", content: [{ type: "output_text", text: "All done." }] };
        return { usage: new Usage(), output: [item] };
      },
    };
    const files = new MCPServerStdio({ name: "files", command, args, clientSessionTimeoutSeconds: 60 });
    await files.connect();
    const agent = new Agent({ name: "assistant", model, mcpServers: [files] });
    try {
      return (await run(agent, "Go.")).finalOutput;
    } finally {
      await files.close();
    }
  },
};

const answer = await frameworks[framework]();
console.log(JSON.stringify({ ...seen, answer }));
