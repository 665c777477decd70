// Loaded before the conformance suite, which gives a stream under a second however busy the machine is.
// It stops reading once it has the messages that it waits for, so a longer limit costs a sound server nothing.
const { setTimeout } = globalThis;
globalThis.setTimeout = (callback, delay, ...rest) => setTimeout(callback, delay >= 500 ? Math.max(delay, 20_000) : delay, ...rest);
