// usage: node client.js TALLY CALLS_AS_JSON. Prints the server's tools, and each call's result.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const [command, calls] = process.argv.slice(2);
const client = new Client({ name: "tally-test", version: "1" });
await client.connect(new StdioClientTransport({ command, args: ["mcp"] }));
await client.ping();
const { tools } = await client.listTools();
const results = [];
for (const [name, args] of JSON.parse(calls)) {
  results.push(await client.callTool({ name, arguments: args }).catch(({ code }) => ({ code })));
}
await client.close();
console.log(JSON.stringify({ tools, results }));
