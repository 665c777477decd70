// Triages an inbox through the official client, answers one thread and asks to send the answer.
// It prints the approval's link, waits for a line that says it was approved, and prints the outcome.
import assert from "node:assert/strict";
import { createInterface } from "node:readline";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

const input = createInterface({ input: process.stdin });
const lines = input[Symbol.asyncIterator]();
const { url, key, subject, body } = JSON.parse((await lines.next()).value);

const client = new Client({ name: "triage", version: "1" });
await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: { Authorization: `Bearer ${key}` } } }));

async function call(name, args) {
  const result = await client.callTool({ name, arguments: args });
  assert.ok(!result.isError, `${name}: ${result.content[0].text}`);
  return result.structuredContent;
}

const { threads } = await call("gmail_curate_inbox", { limit: 3 });
const urgent = threads.find((thread) => thread.subject.includes(subject));
assert.ok(urgent, `"${subject}" is not among ${threads.map((thread) => thread.subject)}`);
const { thread_id } = urgent;

const { items } = await call("inbox_search", {});
const judgments = items.map((item) => ({
  thread_id: item.thread_id,
  last_message_id: item.last_message_id,
  bucket: item.thread_id === thread_id ? "needs_reply" : "fyi",
}));
assert.equal((await call("inbox_save_curation", { judgments })).saved, items.length);

const { messages } = await call("gmail_get_thread", { thread_id, strip_quoted_replies: true });
const draft = await call("gmail_reply_to_thread", { thread_id, body, reply_all: true, signature: true });
assert.equal(draft.to, messages.at(-1).from);
const { records } = await call("inbox_get_curation", { bucket: "needs_reply", include_inactive: true });
assert.deepEqual(records.map((record) => [record.state, record.draft_id]), [["acted", draft.draft_id]]);

const send = () => call("gmail_send", { draft_id: draft.draft_id });
const asked = await send();
assert.equal(asked.status, "awaiting_approval");
assert.deepEqual(await send(), asked);
console.log(asked.approval_url);

await lines.next();
const outcome = await send();
assert.equal(outcome.thread_id, thread_id);
assert.deepEqual(await send(), outcome);
console.log(outcome.status, outcome.message_id);

await client.close();
input.close();
