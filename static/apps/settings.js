// The settings view: a member's mailboxes and webhooks. A secret lives only on its screen, and is never told to the model.

let settings;
let asked = 0;

const mayWrite = () => host.may('webhooks:write');
const mayWatch = () => mayWrite() && host.may('gmail:read');
const eventBoxes = () => [...document.querySelectorAll('[name=event_types]')];

async function refresh() {
  const turn = ++asked;
  const latest = await host.call('webhook_settings');
  if (turn === asked) paint(latest);
}

async function back() {
  show('overview');
  await refresh();
}

function paint(latest) {
  settings = latest;
  const mailboxes = [settings, ...settings.other_mailboxes ?? []].filter((mailbox) => mailbox.gmail_email);
  // Painting replaces the rows, so the focus has to find its button again.
  const { key } = document.activeElement.closest('[data-key]')?.dataset ?? {};
  const { slot } = document.activeElement.dataset;
  fill($('#overview'), {
    refresh: host.may('webhooks:read') && refresh,
    connect: host.may('gmail:read') && mailboxes.length === 0 && (() => connect()),
    mailboxes: mailboxes.map(mailboxRow),
    noMailbox: mailboxes.length === 0,
    add: mayWrite() && startAdding,
    subscriptions: settings.subscriptions.map(subscriptionRow),
    noSubscription: settings.subscriptions.length === 0,
  });
  if (key) $(`[data-key="${CSS.escape(key)}"] [data-slot=${slot}]`)?.focus();
}

function row(template, key, [state, tone], slots) {
  const element = make(template, { state, ...slots });
  element.dataset.key = key;
  $('[data-slot=state]', element).dataset.tone = tone;
  return element;
}

function mailboxRow({ gmail_email: account, gmail_connected: connected, watching, watch_expiration: pushed, watch_problem: problem }) {
  const started = watching || problem;
  const [state, detail] = !connected ? [['Disconnected', 'danger'], 'Google no longer gives Postern access.']
    : !started ? [['Not watched', 'neutral'], 'New mail sends no events.']
      : !watching ? [['Not running', 'warning'], problem]
        : [['Watching', 'success'], problem ?? `New mail sends an event ${pushed ? 'as it arrives' : 'when Postern next checks'}.`];
  return row('mailbox', account, state, {
    address: account,
    detail,
    reconnect: !connected && host.may('gmail:read') && (() => connect(account)),
    watch: connected && mayWatch() && (() => setWatch(account, !started)),
    watchLabel: started ? 'Stop watching' : 'Start watching',
  });
}

function subscriptionRow(subscription) {
  const { id, url, event_types: types, active, disabled_reason: reason, last_delivery: last, problem } = subscription;
  const [state, detail] = !active ? [['Disabled', 'danger'], reason]
    : !last ? [['No events yet', 'neutral'], '']
      : last.ok ? [['Healthy', 'success'], `Last delivered ${formatTime(last.at)}.`]
        : [['Failing', 'warning'], `${last.error ?? `It answered ${last.status}.`} Last tried ${formatTime(last.at)}.`];
  return row('subscription', id, state, {
    host: url.split(/[/?]/)[2],
    url,
    types: types.join(', '),
    detail: `${detail} ${problem ?? ''}`.trim(),
    rotate: mayWrite() && !subscription.other_credential && (() => ask('rotate', url, () => rotate(id))),
    remove: mayWrite() && (() => ask('remove', url, () => remove(id))),
  });
}

async function connect(account) {
  const offer = await host.call('gmail_connect', { account });
  host.tell('connect', 'Began to link a Gmail mailbox. gmail_status says whether that is finished.');
  await host.open(offer.auth_url);
}

async function setWatch(account, on) {
  const { problem } = await host.call(on ? 'gmail_watch_start' : 'gmail_watch_stop', { account });
  host.tell(`watch ${account}`, `Turned the watch of ${account} ${on ? 'on' : 'off'}.`);
  await refresh();
  announce(problem ?? (on ? 'Watching.' : 'No longer watching.'));
}

function ask(screen, url, go) {
  fill($(`#${screen}`), { url, go, cancel: back });
  show(screen);
}

function startAdding() {
  $('[name=url]').value = '';
  for (const box of eventBoxes()) {
    const available = settings.available_event_types.includes(box.value);
    box.closest('label').hidden = !available;
    box.checked = available && box.value.startsWith('record.');
  }
  fill($('#add'), { go: add, cancel: back });
  show('add');
  $('[name=url]').focus();
}

async function add() {
  const request = { url: $('[name=url]').value, event_types: eventBoxes().filter((box) => box.checked).map((box) => box.value) };
  if (request.event_types.length === 0) throw new Error('Choose at least one event.'); // to the tool, none means all
  const approval = await subscribe(request);
  if (approval) await host.open(approval);
}

// subscribe returns the address of the approval that the request waits for, if it does. Repeating it is safe.
async function subscribe(request, repeated = false) {
  const answer = await host.call('webhook_subscribe', request);
  if (answer.approval_url) {
    host.tell('asked', 'Asked for a webhook, which awaits their approval. The view will fetch its secret.');
    fill($('#approve'), {
      url: request.url, pending: repeated, go: () => subscribe(request, true), open: () => host.open(answer.approval_url), cancel: back,
    });
    show('approve');
    return answer.approval_url;
  }
  host.tell('asked', 'No request for a webhook awaits approval.');
  host.tell(answer.id, `Added the webhook ${answer.id}, for ${answer.event_types.join(', ')}.`);
  if (answer.secret) return reveal(answer.secret);
  await back();
  throw new Error('This webhook exists, and its secret was given out before. Rotate the secret if you do not have it.');
}

async function rotate(id) {
  const hours = Number($('[name=overlap]:checked').value);
  const { secret } = await host.call('webhook_rotate_secret', { subscription_id: id, overlap_hours: hours }).catch((error) => {
    throw error instanceof Refusal ? error : new Error(`${error.message} The secret may have changed: rotate again to get one that you know.`);
  });
  host.tell(`rotate ${id}`, `Rotated the secret of the webhook ${id}.`);
  reveal(secret);
}

async function remove(id) {
  await host.call('webhook_unsubscribe', { subscription_id: id }).catch((error) => {
    if (error.code !== 'NOT_FOUND') throw error;
  });
  host.tell(id, `Removed the webhook ${id}.`);
  paint({ ...settings, subscriptions: settings.subscriptions.filter((subscription) => subscription.id !== id) });
  announce('The webhook is removed.');
  await back();
}

function reveal(secret) {
  const screen = $('#secret');
  const code = $('[data-slot=secret]', screen);
  fill(screen, {
    secret,
    copyLabel: 'Copy',
    // A host's frame seldom has the clipboard's permission, which the old command does not need.
    copy: () => {
      getSelection().selectAllChildren(code);
      fill(screen, { copyLabel: document.execCommand('copy') ? 'Copied' : 'Selected: copy it' });
    },
    done: () => {
      code.textContent = '';
      return back();
    },
  });
  show('secret');
}

// A host's frame may forbid submitting a form.
$('[name=url]').onkeydown = ({ key }) => { if (key === 'Enter') $('#add [data-slot=go]').click(); };

host.start({
  async result(first) {
    paint(first);
    show('overview');
    if (host.may('webhooks:read')) await refresh();
  },
});
