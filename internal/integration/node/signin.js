// A client on the official TypeScript SDK that knows only a gateway's address and its
// own credentials. It finds the issuer, gets a token, and prints the result of a call.
//
//   node signin.js http://127.0.0.1:8080 CLIENT SECRET '{"name":…,"arguments":…}'
import { ClientCredentialsProvider } from "@modelcontextprotocol/sdk/client/auth-extensions.js";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [url, clientId, clientSecret, call] = process.argv.slice(2);
const authProvider = new ClientCredentialsProvider({ clientId, clientSecret });
const client = new Client({ name: "test", version: "1" });
await client.connect(new StreamableHTTPClientTransport(new URL(url), { authProvider }));
console.log(JSON.stringify(await client.callTool(JSON.parse(call))));
await client.close();
