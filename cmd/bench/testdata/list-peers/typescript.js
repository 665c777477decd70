// Lists the tools that it reads from standard input, through the official TypeScript SDK, until that closes.
import { createServer } from 'node:http';
import { createInterface } from 'node:readline';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler, fromJsonSchema, McpServer } from '@modelcontextprotocol/server';

createInterface({ input: process.stdin }).once('line', serve).on('close', () => process.exit());

function serve(line) {
  // The SDK makes a server for each request. Schemas are compiled once, outside it.
  const tools = JSON.parse(line).Tools.map(({ name, ...config }) => [name, { ...config, inputSchema: fromJsonSchema(config.inputSchema) }]);
  const handler = createMcpHandler(() => {
    const server = new McpServer({ name: 'stock', version: '1' });
    for (const [name, config] of tools) {
      server.registerTool(name, config, () => ({ content: [] }));
    }
    return server;
  });
  const http = createServer(toNodeHandler(handler)).listen(0, '127.0.0.1', () => {
    console.log(JSON.stringify({ PID: process.pid, URL: `http://127.0.0.1:${http.address().port}` }));
  });
}
