// The Inbox view: a ranking or the ledger, and one thread at a time.
(() => {
  const RANKED = 'gmail_curate_inbox';
  const VERDICTS = 'inbox_get_curation';
  const buckets = { needs_reply: ['Needs reply', 'danger'], waiting_on: ['Waiting on them', 'info'], fyi: ['For information', 'violet'], noise: ['Noise', ''] };
  const changes = {
    read: { tool: 'gmail_mark_thread_read', said: 'Marked read.', did: 'marked read', undid: 'marked unread' },
    archive: { tool: 'gmail_archive_thread', said: 'Archived.', did: 'archived', undid: 'moved back to the inbox' },
    done: { tool: 'gmail_mark_thread_done', undo: 'gmail_unmark_thread_done', said: 'Marked done.', did: 'marked done', undid: 'marked not done' },
  };
  const asked = { [RANKED]: {}, [VERDICTS]: {} };
  const replies = new Map(); // what the person has typed and not saved, by thread
  let account;
  let list = { tool: RANKED };
  let thread;
  let turn = 0; // an answer is dropped if the person has since asked for something else

  async function ask(tool, args) {
    const mine = ++turn;
    const answer = await host.call(tool, { ...args, account });
    return mine === turn ? answer : null;
  }

  const rowsOf = (answer) => answer.threads ?? answer.records;
  const nameOf = (from) => from.replace(/^"?(.+?)"? <[^<>]*>$/, '$1') || 'Unknown sender';

  async function loadList(tool = list.tool, cursor = undefined) {
    const answer = await ask(tool, { ...asked[tool], cursor });
    if (!answer) return;
    list = { ...answer, tool, rows: [...cursor ? list.rows : [], ...rowsOf(answer)] };
    paintList();
  }

  function paintList() {
    const { tool, rows, coverage: c } = list;
    const mayRead = host.may('gmail:read');
    const kept = document.activeElement?.closest('#list li')?.dataset.id ?? thread?.thread_id;
    thread = undefined;
    fill($('#list'), {
      account,
      ranked: mayRead && (() => loadList(RANKED)),
      verdicts: mayRead && (() => loadList(VERDICTS)),
      refresh: mayRead && (() => loadList()),
      partial: list.incomplete,
      why: list.incomplete && `Some threads are missing. ${list.incomplete_reason.error} ${list.incomplete_reason.next ?? ''}`,
      rows: rows.map(row),
      noThreads: !rows.length && !list.incomplete && tool === RANKED,
      noVerdicts: !rows.length && tool === VERDICTS,
      coverage: c ? `${c.curated} judged · ${c.stale} with new mail · ${c.uncurated} not judged${c.truncated ? ' · older mail not counted' : ''}`
        : list.ranked && `Ranked from ${list.ranked}${list.older_threads_not_ranked ? ' recent' : ''} ${list.ranked === 1 ? 'thread' : 'threads'}`,
      more: mayRead && list.next_cursor && (() => loadList(tool, list.next_cursor)),
    });
    $('[data-slot=ranked]').ariaPressed = tool === RANKED;
    $('[data-slot=verdicts]').ariaPressed = tool === VERDICTS;
    show('list');
    if (kept && document.hasFocus() && !document.activeElement.closest('#deed')) ($(`#list [data-id="${CSS.escape(kept)}"] .opener`) ?? $('#list h1')).focus();
  }

  function row(t) {
    const unread = t.labels?.includes('UNREAD');
    const badges = [
      buckets[t.bucket] ?? [`Score ${t.importance_score}`, t.importance_score >= 50 ? 'success' : ''],
      t.ledger_status === 'stale' && ['New mail since', 'warning'],
      t.has_draft || t.draft_id ? ['Draft', 'info'] : t.state === 'acted' && ['Replied', 'success'],
      t.state === 'dismissed' && ['Dismissed', ''],
    ].filter(Boolean).map(([text, tone]) => {
      const badge = make('mark', { text });
      badge.dataset.tone = tone;
      return badge;
    });
    const item = make('thread-row', {
      open: host.may('gmail:read') ? () => loadThread(t.thread_id) : true,
      from: nameOf(t.from), time: shortTime(t.last_message_at), subject: t.subject || '(no subject)', gist: t.summary || t.snippet,
      badges, reasons: t.reasons?.join(' · ') ?? t.reasoning,
      ...actions(t.thread_id, unread),
    });
    item.dataset.id = t.thread_id;
    item.classList.toggle('unread', Boolean(unread));
    return item;
  }

  function actions(id, mayBeUnread) {
    const action = (kind) => host.may('gmail:write') && (() => change(kind, id));
    return { read: mayBeUnread && action('read'), archive: action('archive'), done: action('done') };
  }

  async function change(kind, id) {
    const { tool, undo, said, did, undid } = changes[kind];
    const tell = (what) => host.tell(`${kind} ${id}`, `Thread ${id} was ${what}.`);
    $('#deed').hidden = true;
    await host.call(tool, { thread_id: id, account });
    tell(did);
    announce(said);
    fill($('#deed'), {
      what: said,
      async undo() {
        await host.call(undo ?? tool, { thread_id: id, account, undo: undo ? undefined : true });
        tell(undid);
        announce('Undone.');
        $('#deed').hidden = true;
        $('[data-screen]:not([hidden]) h1')?.focus();
        if (!$('#list').hidden) await loadList();
      },
    }).hidden = false;
    $('#deed button').focus();
    if (!$('#list').hidden || kind !== 'read' && !$('#thread').hidden && thread.thread_id === id) await loadList();
  }

  // A later page holds the rest of the oldest message shown, and then earlier ones.
  async function loadThread(id, cursor = undefined) {
    const answer = await ask('gmail_get_thread', { thread_id: id, strip_quoted_replies: true, cursor });
    if (!answer) return;
    if (cursor) {
      const rest = answer.messages.at(-1);
      if (rest?.continued) {
        const start = thread.messages.shift();
        Object.assign(rest, { body_text: start.body_text + rest.body_text, attachments: [...start.attachments, ...rest.attachments] });
      }
      Object.assign(answer, { messages: [...answer.messages, ...thread.messages], draft: thread.draft });
    } else if (id !== thread?.thread_id) {
      $('#deed').hidden = true;
    }
    thread = answer;
    paintThread(true);
    if (cursor) $('#thread .words')?.focus();
  }

  function paintThread(paged) {
    const { thread_id: id, messages, draft, next_cursor: cursor, earlier_messages: earlier } = thread;
    const more = paged && cursor && (() => loadThread(id, cursor));
    fill($('#thread'), {
      back: host.may('gmail:read') && (() => loadList()),
      ...actions(id, true),
      reply: host.may('gmail:write') && !draft && (() => {
        if (!replies.has(id)) replies.set(id, { body: '' });
        paintReply();
        $('#answer-text').focus();
      }),
      subject: messages[0]?.subject || draft?.subject || '(no subject)',
      earlier: earlier && `Show ${earlier} earlier`,
      messages: messages.map((m) => letter(m, more)),
      draft: Boolean(draft), draftTo: draft?.to && `To ${draft.to}`, draftBody: draft && draft.body + (draft.truncated ? '…' : ''),
    });
    fill($('#thread'), { earlier: earlier && !messages[0].truncated && more });
    paintReply();
    show('thread');
  }

  function letter(m, more) {
    const download = (file) => async () => {
      const { url } = await host.call('gmail_get_attachment', { message_id: m.message_id, attachment_id: file.attachment_id, max_bytes: 0, account });
      await host.open(url);
    };
    return make('letter', {
      from: m.from || 'Unknown sender', time: formatTime(m.date), to: m.to && `To ${m.to}${m.cc ? `, Cc ${m.cc}` : ''}`,
      body: m.body_text, hidden: m.hidden_text_omitted, note: m.note, rest: m.truncated && more,
      files: m.attachments.map((file) => make('letter-file', { name: file.filename, get: host.may('gmail:read') ? download(file) : true })),
    });
  }

  async function saveReply(id) {
    const reply = replies.get(id);
    reply.idempotency_key ??= `${Date.now()}-${Math.random()}`; // a second try after a lost answer makes no second draft
    const draft = await host.call('gmail_reply_to_thread', { ...reply, thread_id: id, account });
    replies.delete(id);
    host.tell(`reply ${id}`, `A reply to thread ${id} was saved as draft ${draft.draft_id}. It is not sent.`);
  }

  function paintReply() {
    const id = thread.thread_id;
    const reply = replies.get(id);
    const close = () => {
      replies.delete(id);
      $('#answer').hidden = true;
      $('#thread h1').focus();
    };
    fill($('#answer'), {
      cancel: close,
      async save() {
        $('#answer-text').readOnly = true; // what is typed from now on would not be in the draft
        await saveReply(id).finally(() => { $('#answer-text').readOnly = false; });
        announce('Draft saved.');
        if (thread?.thread_id !== id) return;
        close();
        await loadThread(id);
      },
    }).hidden = !reply;
    $('#answer-text').value = reply?.body ?? '';
    $('#answer-all').checked = Boolean(reply?.reply_all);
    $('#answer').oninput = () => Object.assign(reply, { body: $('#answer-text').value, reply_all: $('#answer-all').checked, idempotency_key: undefined });
  }

  host.start({
    leave: () => Promise.allSettled([...replies].filter(([, reply]) => reply.body.trim()).map(([id]) => saveReply(id))),

    async result(answer) {
      ({ account } = answer);
      if (answer.messages) {
        thread = answer;
        paintThread(false); // its cursor is for the model's arguments
        if (host.may('gmail:read')) await loadThread(answer.thread_id);
        return;
      }
      list = { ...answer, tool: answer.records ? VERDICTS : RANKED, rows: rowsOf(answer) };
      asked[list.tool] = host.input;
      paintList();
      if (host.may('gmail:read')) await loadList();
    },
  });
})();
