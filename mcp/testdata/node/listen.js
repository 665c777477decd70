// Prints the tools' names at first and after each change that the official client hears of,
// and ends when the server has ended the stream for good.
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

const [url, revision] = process.argv.slice(2);
const modern = revision >= "2026";
const print = (tools) => console.log(tools.map((tool) => tool.name).join(" "));
const listening = Promise.withResolvers();
const refused = Promise.withResolvers();

const client = new Client(
  { name: "listener", version: "1" },
  {
    ...(modern && { versionNegotiation: { mode: "auto" } }),
    listChanged: { tools: { debounceMs: 0, onChanged: (error, tools) => (error ? console.log(error) : print(tools)) } },
  },
);
await client.connect(
  new StreamableHTTPClientTransport(new URL(url), {
    requestInit: { headers: { Authorization: `Bearer ${process.env.TOKEN}` } },
    async fetch(url, init) {
      const response = await fetch(url, init);
      if (response.headers.get("content-type") === "text/event-stream") listening.resolve();
      if (response.status === 401) refused.resolve(`${init.method} 401`);
      return response;
    },
  }),
);
await listening.promise;
print((await client.listTools()).tools);

console.log(await (modern ? client.autoOpenedSubscription.closed : refused.promise));
await client.close();
