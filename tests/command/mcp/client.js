// usage: node client.js TALLY REVISION CALLS_AS_JSON
// Prints the revision that was agreed, the server's tools, and each call's result.
const [command, wanted, calls] = process.argv.slice(2);
const stateless = wanted >= "2026";
const { Client } = await import(stateless ? "@modelcontextprotocol/client" : "@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } =
  await import(stateless ? "@modelcontextprotocol/client/stdio" : "@modelcontextprotocol/sdk/client/stdio.js");

let revision;
const client = new Client({ name: "tally-test", version: "1" }, { versionNegotiation: { mode: "auto" } });
const transport = new StdioClientTransport({ command, args: ["mcp"] });
if (!stateless) transport.setProtocolVersion = (agreed) => { revision = agreed; };
await client.connect(transport);
if (stateless) revision = client.getNegotiatedProtocolVersion();
else await client.ping();
const { tools } = await client.listTools();
const results = [];
for (const [name, args] of JSON.parse(calls)) {
  results.push(await client.callTool({ name, arguments: args }).catch(({ code }) => ({ code })));
}
await client.close();
console.log(JSON.stringify({ revision, tools, results }));
