// Does the work of an mcptest.Errand, which arrives as one line of JSON, through the official client.
import assert from "node:assert/strict";
import { createInterface } from "node:readline";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

const input = createInterface({ input: process.stdin });
const lines = input[Symbol.asyncIterator]();
const errand = JSON.parse((await lines.next()).value);
const { object } = errand;

// What the client really sent, and the status of its last answer.
const wire = {};

async function connect(key) {
  const modern = errand.revision >= "2026";
  const client = new Client({ name: "errand", version: "1" }, modern ? { versionNegotiation: { mode: "auto" } } : {});
  await client.connect(
    new StreamableHTTPClientTransport(new URL(errand.url), {
      requestInit: { headers: { Authorization: `Bearer ${key}` } },
      async fetch(url, init) {
        const response = await fetch(url, init);
        if (init.method === "POST") {
          wire.revision = new Headers(init.headers).get("mcp-protocol-version");
          wire.status = response.status;
        }
        return response;
      },
    }),
  );
  return client;
}

async function call(client, name, args) {
  const result = await client.callTool({ name, arguments: args });
  assert.ok(!result.isError, `${name}: ${result.content[0].text}`);
  assert.deepEqual(JSON.parse(result.content[0].text), result.structuredContent);
  return result.structuredContent;
}

async function pages(client, args, field) {
  const all = [];
  let page = {};
  do {
    page = await call(client, "query", { object, ...args, cursor: page.next_cursor });
    all.push(...page[field]);
  } while (page.hasMore);
  assert.equal(page.total, all.length);
  return all;
}

const names = async (client) => (await client.listTools()).tools.map((tool) => tool.name);

const client = await connect(errand.key);
assert.ok(client.getInstructions().includes(object), "the instructions name the object");
assert.ok((await names(client)).includes("delete"));
assert.equal(wire.revision, errand.revision);

// Search, filter and aggregate.
const { hits } = await call(client, "search", { query: errand.search, objects: [object] });
assert.equal(hits[0]?.title, errand.title);
const ref = hits[0].id;

const rows = await pages(client, { filters: errand.filters, fields: ["name"], limit: 100 }, "rows");
assert.equal(new Set(rows.map((row) => row.id)).size, errand.matches);

const groups = await pages(client, { aggregate: errand.aggregate }, "groups");
assert.deepEqual(Object.fromEntries(groups.map((group) => [group.label ?? group.key, group.value])), errand.groups);

// Edit.
const read = async () => (await call(client, "read", { refs: [ref] })).results[0];
const rename = (name, version) => call(client, "write", { action: "update", items: [{ ref, version, data: { name } }] });
const { version } = await read();
const note = `Checked in ${errand.revision}.`;
await rename("Renamed <é>", version);
await call(client, "edit_content", { target: ref, attribute: "notes", edits: [{ op: "append", text: note }] });
const edited = await read();
assert.equal(edited.version, version + 2);
assert.equal(edited.values.name, "Renamed <é>");
assert.ok(edited.values.notes.endsWith(note));

// Delete, and put it back.
await call(client, "delete", { ref });
const gone = await client.callTool({ name: "read", arguments: { refs: [ref] } });
assert.ok(gone.isError);
assert.equal(JSON.parse(gone.content[0].text).code, "NOT_FOUND");
await call(client, "write", { action: "restore", refs: [ref] });
await rename(errand.title);
await assert.rejects(call(client, "read", { refs: [] }), { code: -32602, message: /refs: must be 1 to 50 items/ });

// A read-only key, until it is revoked.
const reader = await connect(errand.readOnlyKey);
assert.deepEqual(await names(reader), ["search", "query", "read"]);
await assert.rejects(call(reader, "delete", { ref }), { code: -32602, message: /Tool delete not found/ });
await call(reader, "read", { refs: [ref] });
console.log("revoke");
await lines.next();
await assert.rejects(call(reader, "read", { refs: [ref] }));
assert.equal(wire.status, 401);

await Promise.all([client.close(), reader.close()]);
input.close();
process.stdin.destroy();
console.log("done");
