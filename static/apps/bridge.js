// The one bridge between a view and its host: JSON-RPC over postMessage, as MCP Apps 2026-01-26 has it.

// Refusal is a tool's answer of no. Any other error leaves it unknown whether the call took effect.
class Refusal extends Error {
  constructor({ error, code, next }) {
    super(error);
    Object.assign(this, { code, next });
  }
}

const host = (() => {
  const replies = new Map();
  const listeners = {};
  const deeds = [];
  let lastID = 0;
  let capabilities = {};
  let scopes = [];

  const post = (message) => parent.postMessage({ jsonrpc: '2.0', ...message }, '*');
  const request = (method, params) => new Promise((resolve, reject) => {
    replies.set(++lastID, { resolve, reject });
    post({ id: lastID, method, params });
  });

  // Some hosts keep structuredContent from the view, and the text is the same JSON.
  function unwrap(result) {
    const text = result.content?.find((block) => block.type === 'text')?.text ?? '';
    if (result.isError) throw new Refusal(text.startsWith('{') ? JSON.parse(text) : { error: text || 'The call failed.' });
    const value = result.structuredContent ?? JSON.parse(text);
    scopes = value.allowed_scopes ?? scopes;
    return value;
  }

  function adopt(context) {
    Object.assign(host.context, context);
    const root = document.documentElement;
    if (context.theme) root.style.colorScheme = context.theme;
    for (const [name, value] of Object.entries(context.styles?.variables ?? {})) root.style.setProperty(name, value ?? '');
    const size = host.context.containerDimensions ?? {};
    root.classList.toggle('filled', 'height' in size);
    root.style.setProperty('--most-height', size.maxHeight ? `${size.maxHeight}px` : '');
  }

  const handlers = {
    'ping': () => {},
    'ui/notifications/host-context-changed': adopt,
    'ui/notifications/tool-input': (params) => { host.input = params.arguments ?? {}; },
    'ui/notifications/tool-result': (result) => attempt(() => listeners.result(unwrap(result), result.content ?? [])),
    'ui/notifications/tool-cancelled': () => showProblem(new Error('The assistant\'s call was cancelled.')),
    'ui/resource-teardown': () => attempt(() => listeners.leave?.()),
  };

  addEventListener('message', async ({ source, data }) => {
    if (source !== parent || data?.jsonrpc !== '2.0') return;
    const { id, method, params, result, error } = data;
    if (method === undefined) {
      const reply = replies.get(id);
      replies.delete(id);
      if (error) reply?.reject(Object.assign(new Error(error.message), { rpcCode: error.code }));
      else reply?.resolve(result);
    } else if (Object.hasOwn(handlers, method)) {
      await handlers[method](params ?? {});
      if (id !== undefined) post({ id, result: {} });
    } else if (id !== undefined) {
      post({ id, error: { code: -32601, message: 'Method not found' } });
    }
  });

  return {
    // context is the host's theme, locale, time zone and size. input is the arguments that the model gave.
    context: {},
    input: {},

    // start shakes hands. result gets the opening tool's result and its content blocks. A host replays
    // them when it mounts the view again, so they may be old. leave is awaited before the view is removed.
    async start(given) {
      Object.assign(listeners, given);
      const answer = await request('ui/initialize', {
        appInfo: { name: document.title, version: '1' }, appCapabilities: {}, protocolVersion: '2026-01-26',
      });
      capabilities = answer.hostCapabilities ?? {};
      adopt(answer.hostContext ?? {});
      post({ method: 'ui/notifications/initialized', params: {} });
      new ResizeObserver(() => {
        post({ method: 'ui/notifications/size-changed', params: { height: Math.ceil(document.body.getBoundingClientRect().height) } });
      }).observe(document.body);
    },

    // may says whether the latest result allowed a scope. The server checks again.
    may: (scope) => Boolean(capabilities.serverTools) && scopes.includes(scope),

    // call runs a tool and returns its result, or throws a Refusal.
    async call(name, args = {}) {
      return (await this.callWithContent(name, args)).value;
    },

    async callWithContent(name, args) {
      try {
        const result = await request('tools/call', { name, arguments: args });
        return { value: unwrap(result), content: result.content ?? [] };
      } catch (error) {
        if (error.rpcCode !== -32602) throw error;
        throw new Refusal({ error: / not found$/.test(error.message) ? 'This connection is no longer allowed to do that.' : error.message });
      }
    },

    // open asks the host to open a web address. If it will not, the address is shown to copy.
    async open(url) {
      if (!/^https?:\/\//i.test(url)) return;
      const answer = await request('ui/open-link', { url }).catch(() => ({ isError: true }));
      if (answer.isError) throw new Error(`Open this address in your browser: ${url}`);
    },

    // tell lets the model know what the person did. Each update replaces the last, so it repeats the
    // earlier deeds; one with the same key gives way. Name things by id: mail must not speak as the person.
    tell(key, sentence) {
      deeds.splice(0, Infinity, ...deeds.filter((deed) => deed.key !== key).slice(-49), { key, sentence });
      const text = `In the ${document.title} view, the user did this:\n${deeds.map((deed) => `- ${deed.sentence}`).join('\n')}`;
      request('ui/update-model-context', { content: [{ type: 'text', text }] }).catch(() => {}); // not every host has it
    },
  };
})();
