// Shows a request for a signature. Nothing here can sign: the button only opens Postern's own page.

const explanations = {
  waiting: 'Read the whole document and sign it on Postern\'s page. The assistant cannot sign for you, or change it while it waits.',
  signed: 'The document is stamped and sealed. The assistant can now attach it to a draft, file it or give you a link.',
  declined: 'Nothing was signed. The assistant can change the document and ask again.',
  ended: 'The request was declined or has lapsed, and nothing was signed. The assistant can ask again.',
};

const withheld = 'The document is stamped and sealed, and only you have the file. Download it from the record, or let the assistant deliver it there.';

let shown; // { doc_id, filename, status, signature }
let drawn; // what the picture is of
let lastAsked = 0;
let watchUntil = 0;

const explain = (request) => (request.signature?.withheld ? withheld : explanations[stateOf(request)]);

function stateOf({ status, signature }) {
  if (status === 'open') return signature?.declined ? 'declined' : 'ended';
  return status === 'signed' ? 'signed' : 'waiting';
}

const pictureFor = (document) => document.signature && JSON.stringify([document.status, document.signature.stamp]);

function paint() {
  const { filename, signature } = shown;
  const state = stateOf(shown);
  const live = host.may('pdf:write');
  const hadFocus = $('#request').contains(document.activeElement);
  fill($('#request'), {
    ...Object.fromEntries(Object.keys(explanations).map((name) => [name, name === state])),
    filename,
    explanation: explain(shown),
    sign: state === 'waiting' && openPage,
    record: state === 'signed' && (() => host.open(signature.signing_url)),
    check: live && (state === 'waiting' || Boolean(signature?.withheld)) && refresh,
    lapses: state === 'waiting' && `The request lapses ${formatTime(signature.expires_at)}.`,
    sheet: Boolean(signature) && state !== 'ended' && state !== 'declined' && drawn === pictureFor(shown),
    stamp: state === 'waiting',
    caption: signature && `Page ${signature.stamp.page}`,
  });
  show('request');
  if (hadFocus && document.activeElement.hidden) $('h1').focus();
}

function draw(picture, { page, width, height, rect: [left, bottom, right, top] }) {
  Object.assign($('.paper img'), { src: `data:image/png;base64,${picture.data}`, alt: `Page ${page} of the document` });
  const share = (part, whole) => `${100 * part / whole}%`;
  Object.assign($('.stamp').style, { left: share(left, width), bottom: share(bottom, height), width: share(right - left, width), height: share(top - bottom, height) });
}

// refresh uses pdf_open, which changes nothing. Repeating the request could ask anew.
async function refresh() {
  const asked = ++lastAsked;
  const look = (pages) => host.callWithContent('pdf_open', { doc_id: shown.doc_id, render_pages: pages });
  let { value, content } = await look([]);
  if (value.status !== 'open' && drawn !== pictureFor(value)) ({ value, content } = await look([value.signature.stamp.page]));
  if (asked !== lastAsked) return;

  const picture = content.find((block) => block.type === 'image');
  if (picture && value.signature) {
    draw(picture, value.signature.stamp);
    drawn = pictureFor(value);
  }
  const [before, state] = [stateOf(shown), stateOf(value)];
  shown = value;
  paint();
  if (state !== before && watchUntil && (state === 'signed' || state === 'declined')) {
    host.tell('outcome', `${state === 'signed' ? 'Signed' : 'Declined to sign'} the PDF ${shown.doc_id}.`);
  }
  if (state !== before) announce(explain(shown));
}

async function openPage() {
  const minutes = 60_000;
  watchUntil = Date.now() + 10 * minutes;
  await host.open(shown.signature.signing_url);
}

function watch() {
  if (Date.now() < watchUntil && !document.hidden && stateOf(shown) === 'waiting' && host.may('pdf:write')) refresh().catch(() => {}); // the next turn tries again
}
setInterval(watch, 5000);
document.addEventListener('visibilitychange', watch);

host.start({
  async result(requested) {
    shown = { ...requested, signature: requested };
    paint();
    if (host.may('pdf:write')) await refresh();
  },
});
