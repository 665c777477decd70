// A chat host for the tests of the views: the official client, and the official bridge to one frame.
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { AppBridge, PostMessageTransport, getToolUiResourceUri } from '@modelcontextprotocol/ext-apps/app-bridge';

// What the specification has a host enforce on a view that declares no domains.
const policy = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:; connect-src 'none'";

const client = new Client({ name: 'test-host', version: '1' });
const connected = client.connect(new StreamableHTTPClientTransport(new URL('/mcp', location.href)));
const dark = matchMedia('(prefers-color-scheme: dark)');
let bridge, shown, context;
let unanswered = 0; // calls of the view that are at the server

const host = window.host = {
  told: '',
  opened: [],
  calls: [],
  // gates hold or break the view's next call of a tool.
  gates: {},

  async run(name, args) {
    await connected;
    const tool = (await client.listTools()).tools.find((listed) => listed.name === name);
    const { contents: [resource] } = await client.readResource({ uri: getToolUiResourceUri(tool) });
    shown = { tool, args, html: resource.text, result: await client.callTool({ name, arguments: args }) };
    await host.mount();
    return shown.result.content[0].text;
  },

  // mount shows the view afresh with the first result, as a host does when its conversation is reopened.
  async mount() {
    await host.unmount();
    const frame = Object.assign(document.createElement('iframe'), { sandbox: 'allow-scripts allow-same-origin', title: 'View' });
    document.body.append(frame);
    context = { toolInfo: { tool: shown.tool }, locale: 'en-GB', timeZone: 'Europe/London', containerDimensions: { maxHeight: 900 } };
    bridge = new AppBridge(null, { name: 'test-host', version: '1' }, { serverTools: {}, openLinks: {}, updateModelContext: { text: {} } }, { hostContext: themed() });
    bridge.oncalltool = callTool;
    bridge.onopenlink = async ({ url }) => { host.opened.push(url); return {}; };
    bridge.onupdatemodelcontext = async ({ content }) => { host.told = content[0].text; return {}; };
    bridge.onsizechange = ({ height }) => { frame.style.height = `${height}px`; };
    const initialized = new Promise((resolve) => { bridge.oninitialized = resolve; });
    await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
    frame.srcdoc = shown.html.replace('<head>', `<head><meta http-equiv="Content-Security-Policy" content="${policy}">`);
    await initialized;
    await bridge.sendToolInput({ arguments: shown.args });
    await bridge.sendToolResult(shown.result);
  },

  // resting says whether the view has had every answer that is not held, has asked nothing more, and fits its frame.
  async resting() {
    const frame = document.querySelector('iframe');
    const before = [unanswered, host.calls.length].join();
    await bridge.request({ method: 'ping' }); // messages keep their order, so the view has dealt with all before it
    const height = Math.ceil(frame.contentDocument.body.getBoundingClientRect().height);
    return before === [0, host.calls.length].join() && unanswered === 0 && frame.style.height === `${height}px`;
  },

  async unmount() {
    while (bridge && !await host.resting()) await new Promise(requestAnimationFrame);
    await bridge?.teardownResource({});
    await bridge?.close();
    bridge = undefined;
    document.querySelector('iframe')?.remove();
  },

  hold(name, stage) {
    const gate = host.gates[name] = { stage, arrived: Promise.withResolvers(), released: Promise.withResolvers() };
    return host.held = gate, true;
  },
};

async function callTool(params) {
  const gate = host.gates[params.name];
  delete host.gates[params.name];
  const pass = async (stage) => {
    if (gate?.stage !== stage) return;
    gate.arrived.resolve(true);
    await gate.released.promise;
  };
  host.calls.push(params.name);
  await pass('request');
  unanswered++;
  const result = await client.request({ method: 'tools/call', params }).finally(() => unanswered--);
  await pass('reply');
  return result;
}

const themed = () => ({ ...context, theme: dark.matches ? 'dark' : 'light' });
dark.onchange = () => bridge?.setHostContext(themed());
