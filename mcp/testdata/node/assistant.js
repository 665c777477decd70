// The official client as an mcptest.Assistant: given only the endpoint's URL, it prints the address
// of consent, waits for the browser to come back, and then lists its tools for each line of input.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { Client, StreamableHTTPClientTransport, UnauthorizedError } from "@modelcontextprotocol/client";

const endpoint = new URL(process.argv[2]);
const say = (answer) => console.log(JSON.stringify(answer));

const callback = createServer((_, response) => response.end("Connected.")).listen(0, "127.0.0.1");
await once(callback, "listening");
const redirectUrl = `http://127.0.0.1:${callback.address().port}/callback`;

let kept = {};
const keep = (name) => (value) => void (kept[name] = value);
const authProvider = {
  redirectUrl,
  clientMetadata: { client_name: "Assistant", redirect_uris: [redirectUrl], grant_types: ["authorization_code", "refresh_token"] },
  clientInformation: () => kept.client,
  saveClientInformation: keep("client"),
  tokens: () => kept.tokens,
  saveTokens: keep("tokens"),
  codeVerifier: () => kept.verifier,
  saveCodeVerifier: keep("verifier"),
  discoveryState: () => kept.discovery,
  saveDiscoveryState: keep("discovery"),
  redirectToAuthorization: keep("consent"),
  invalidateCredentials(what) {
    if (what === "all") kept = {};
    else delete kept[what];
  },
};

// The first request since the last listing, and the status of its answer. After a 401 the client tries
// others, and its stream may reconnect and meet the 401 before the next listing does.
let wire;
const newClient = () => new Client({ name: "assistant", version: "1" });
const newTransport = () =>
  new StreamableHTTPClientTransport(endpoint, {
    authProvider,
    async fetch(url, init) {
      const response = await fetch(url, init);
      if (String(url) === endpoint.href) {
        wire ??= { authorization: new Headers(init.headers).get("authorization"), status: response.status };
      }
      return response;
    },
  });

const turnedAway = newTransport();
await assert.rejects(newClient().connect(turnedAway), UnauthorizedError);
say({ consent: kept.consent });
delete kept.consent;

const [request] = await once(callback, "request");
await turnedAway.finishAuth(new URL(request.url, redirectUrl).searchParams);
const client = newClient();
await client.connect(newTransport());
wire = undefined;

for await (const _ of createInterface({ input: process.stdin })) {
  const { tools } = await client.listTools().catch((error) => {
    assert.ok(error instanceof UnauthorizedError, error);
    return { tools: [] };
  });
  say({ ...wire, tools: tools.map((tool) => tool.name), consent: kept.consent });
  wire = undefined;
}
process.exit();
