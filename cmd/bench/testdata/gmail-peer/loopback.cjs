// Points the peer, which has no endpoint setting, at the simulator, and keeps it from any other host.
const net = require("node:net");

const origin = process.env.GMAIL_SIMULATOR ?? "";
const port = /^http:\/\/127\.0\.0\.1:(\d+)$/.exec(origin)?.[1];
if (!port) throw new Error("GMAIL_SIMULATOR must be http://127.0.0.1:PORT");

const { connect } = net.Socket.prototype;
net.Socket.prototype.connect = function (...args) {
  const [to] = args.flat();
  if (to?.host !== "127.0.0.1" || String(to.port) !== port || to.path) throw new Error("the peer may reach only the simulator");
  return connect.apply(this, args);
};
net.Server.prototype.listen = () => {
  throw new Error("the peer may not listen");
};

const { google } = require("googleapis");
const { gmail } = google;
google.gmail = (options) => gmail.call(google, { ...options, rootUrl: `${origin}/` });

const { OAuth2Client } = require("google-auth-library");
const { refreshTokenNoCache } = OAuth2Client.prototype;
OAuth2Client.prototype.refreshTokenNoCache = function (...args) {
  this.endpoints.oauth2TokenUrl = `${origin}/token`;
  return refreshTokenNoCache.apply(this, args);
};
