// The composer edits one draft. Its calls run one at a time, so no answer overtakes another,
// and each save names the revision that it builds on.

(() => {
  const saveAfter = 2000; // each save costs a hundredth of the minute's quota
  const retryAfter = 10000;
  const largestFile = 25 * 2 ** 20;
  const joiners = { to: ', ', cc: ', ', bcc: ', ', subject: ' / ', body: '\n\n' };
  const endings = {
    DRAFT_SENT: ['Sent', 'It is in your Sent folder.', 'was sent. Do not write it again'],
    DRAFT_DISCARDED: ['Discarded', 'This draft was not sent.', 'was discarded'],
    NOT_FOUND: ['No longer a draft', 'It was sent or discarded in Gmail.', 'is gone from Gmail'],
  };
  const standings = {
    waiting: 'Not sent yet: it waits for your approval in Postern. An edit withdraws the request.',
    withdrawn: 'Not sent. The request was declined or withdrawn, or Gmail refused it.',
    unknown: 'Gmail has not confirmed that it was sent. Postern is finding out, and will not send it twice.',
  };

  const screen = $('#composer');
  // synced is a field's text as of the draft, and unanswered those of saves whose answers never came.
  // theirs is another's edit that met the person's, and refused a text that the server would not take.
  const fields = Object.keys(joiners).map((name) => ({ name, input: $(`#draft-${name}`), line: $(`[data-field=${name}]`) }));
  const body = fields.at(-1);
  let draft, state, saveTimer, watchTimer;
  let turn = Promise.resolve();

  const mayEdit = () => host.may('gmail:write') && host.may('gmail:read');
  const isEdited = (field) => field.input.value !== field.synced;
  const clashes = (field) => field.theirs !== undefined;
  const isRefused = (field) => field.input.value === field.refused?.text;
  const tell = (topic, deed) => host.tell(`${topic} ${draft.draft_id}`, `Draft ${draft.draft_id} ${deed}.`);
  const call = (tool, args) => host.call(tool, { draft_id: draft.draft_id, account: draft.account, ...args });

  // inTurn runs step after those before it, unless the draft has ended by then.
  function inTurn(step) {
    const done = turn.then(async () => {
      try {
        if (!state.ended) await step();
      } catch (error) {
        if (error.code === 'DRAFT_SENDING') stand('unknown');
        else if (Object.hasOwn(endings, error.code)) end(error.code);
        else throw error;
      } finally {
        paint();
      }
    });
    turn = done.catch(() => {});
    return done;
  }

  function end(code) {
    const focused = document.hasFocus();
    state.ended = code;
    clearTimeout(watchTimer);
    showProblem(null);
    tell('outcome', endings[code][2]);
    paint();
    if (focused) $('#draft-ended h2').focus();
  }

  // stand sets how far a send has come. While that is open it looks again, less and less often.
  function stand(standing) {
    if (standing !== state.standing) {
      Object.assign(state, { standing, pause: 3000 });
      if (standing === 'waiting') tell('outcome', 'is not sent yet: it awaits their approval');
      if (standing === 'withdrawn') tell('outcome', 'is not sent, and no longer awaits approval');
      if (standing === 'unknown') tell('outcome', 'was handed to Gmail, and the outcome is not known yet');
    }
    clearTimeout(watchTimer);
    if (isOpen()) watchTimer = setTimeout(lookAgain, state.pause *= 1.5);
  }

  const isOpen = () => state.standing === 'waiting' || state.standing === 'unknown';
  const lookAgain = () => inTurn(refresh).catch(() => stand(state.standing));

  async function refresh() {
    if (!host.may('gmail:read')) return;
    merge(await call('gmail_get_draft'));
    stand(draft.approval_url ? 'waiting' : state.standing && 'withdrawn');
  }

  // merge takes another's edits into the fields, and sets aside any that meets the person's.
  function merge(present) {
    for (const field of fields) {
      const theirs = present[field.name];
      if (theirs === draft[field.name]) continue;
      if (!isEdited(field) && !clashes(field)) field.input.value = theirs;
      const own = field.unanswered.includes(theirs);
      field.theirs = own || theirs === field.input.value ? undefined : theirs;
      field.synced = theirs;
      if (!own) state.merges++;
    }
    if (fileIDs(present) !== fileIDs(draft)) state.merges++;
    draft = present;
  }

  const fileIDs = ({ attachments }) => attachments.map((file) => file.attachment_id).join();

  // save writes each edit that can be written. An address is left until the person has finished it.
  async function save({ unfinished } = {}) {
    for (let tries = 0; tries < fields.length; tries++) {
      const ready = fields.filter((field) => isEdited(field) && !clashes(field) && !isRefused(field) && field.input !== unfinished);
      if (ready.length === 0) return;
      const patch = Object.fromEntries(ready.map(({ name, input }) => [name, input.value]));
      try {
        const before = draft;
        draft = await call('gmail_update_draft', { ...patch, revision: draft.revision });
        for (const field of ready) Object.assign(field, { synced: patch[field.name], unanswered: [] });
        // How much of a long body fits depends on the other fields, and a part must never pass for the whole.
        if (!('body' in patch) && draft.body !== before.body && !isEdited(body) && !clashes(body)) body.input.value = body.synced = draft.body;
        state.failed = false;
        tell('edit', 'was edited. Read it with gmail_get_draft before changing it');
        if (draft.revision !== before.revision) stand(state.standing && 'withdrawn');
        else draft.approval_url = before.approval_url;
      } catch (error) {
        if (!(error instanceof Refusal)) {
          for (const field of ready) Object.assign(field, { synced: undefined, unanswered: [...field.unanswered, patch[field.name]] });
          throw error;
        }
        const blamed = ready.find(({ name }) => error.message.startsWith(`${name} `));
        if (blamed) blamed.refused = { text: patch[blamed.name], why: error.message[0].toUpperCase() + error.message.slice(1) };
        else if (error.code === 'SCHEMA_CONFLICT') await refresh();
        else throw error;
      }
    }
  }

  function saveSoon(delay) {
    clearTimeout(saveTimer);
    saveTimer = setTimeout(async () => {
      const unfinished = document.hasFocus() && fields.slice(0, 3).find(({ input }) => input === document.activeElement)?.input;
      try {
        const failed = state.failed;
        await inTurn(() => save({ unfinished }));
        if (failed) showProblem(null);
      } catch (error) {
        state.failed = true;
        showProblem(error);
        if (!(error instanceof Refusal) || /QUOTA|UNAVAILABLE|UNKNOWN/.test(error.code)) saveSoon(retryAfter);
      }
      paint();
    }, delay);
    paint();
  }

  // send sends only what the person had before them when they pressed the button.
  function send() {
    const seen = state.merges;
    const changed = new Error('Not sent: the assistant or Gmail changed the draft. Read it again, and then send it.');
    return inTurn(async () => {
      await save();
      if (state.merges !== seen) throw changed;
      if (fields.some((field) => isEdited(field) || clashes(field))) throw new Error('Not sent. Settle the marked field first.');
      let outcome;
      try {
        outcome = await call('gmail_send', { revision: draft.revision });
      } catch (error) {
        const stale = error.code === 'SCHEMA_CONFLICT';
        // Only a refusal with a code is the server's word that nothing went out.
        if (error.code && !stale) throw new Refusal({ ...error, error: `Not sent. ${error.message}` });
        await refresh(); // which ends the draft, if a lost answer was "sent"
        throw stale ? changed : new Error(`${error.message} Press Send to learn the outcome: it never sends twice.`);
      }
      if (outcome.status === 'sent' && outcome.message_id) return end('DRAFT_SENT');
      draft.approval_url = outcome.approval_url;
      stand(outcome.approval_url ? 'waiting' : 'unknown');
      if (outcome.approval_url) attempt(() => host.open(outcome.approval_url));
    });
  }

  // The draft is read after a change to its files, because the new revision may cover another's edit too.
  const changeFiles = (tool, args) => inTurn(async () => {
    // Whether it is the file or the draft that is gone, the reading tells.
    await call(tool, args).catch((error) => { if (error.code !== 'NOT_FOUND') throw error; });
    tell('files', 'had its attachments changed');
    await refresh();
  });

  async function attach(files) {
    for (const file of files) {
      if (file.size > largestFile) throw new Error(`${file.name} is larger than the 25 MB that Gmail takes.`);
      const data = await new Promise((resolve, reject) => {
        Object.assign(new FileReader(), { onload: (event) => resolve(event.target.result), onerror: (event) => reject(event.target.error) }).readAsDataURL(file);
      });
      await changeFiles('gmail_add_attachment', { attachment: { filename: file.name, mime_type: file.type, data_base64: data } });
      announce(`Attached ${file.name}.`);
    }
  }

  async function detach(file) {
    await changeFiles('gmail_remove_attachment', { attachment_id: file.attachment_id });
    $('[data-slot=attach]', screen).focus();
  }

  function settle(field, text) {
    field.input.value = text;
    field.theirs = undefined;
    field.input.focus();
    saveSoon(0);
  }

  const both = (field) => [field.input.value, field.theirs].filter(Boolean).join(joiners[field.name]);

  function change(to, focus) {
    Object.assign(state, to);
    paint();
    $(focus, screen).focus();
  }

  function fileSize(bytes) {
    if (bytes < 1000) return bytes === 1 ? '1 byte' : `${bytes} bytes`;
    return bytes < 1e6 ? `${Math.round(bytes / 1024)} KB` : `${(bytes / 2 ** 20).toFixed(1)} MB`;
  }

  function paintField(field, editable) {
    const { name, input, line } = field;
    input.readOnly = !editable || field === body && Boolean(draft.body_cut_at_offset);
    input.ariaInvalid = isRefused(field) ? 'true' : null;
    if (name.endsWith('cc')) line.hidden = !state.copies;
    fill(line, {
      error: isRefused(field) && field.refused.why,
      clash: clashes(field),
      theirs: field.theirs || '(nothing)',
      mine: () => settle(field, input.value),
      take: () => settle(field, field.theirs),
      both: !(field === body && draft.body_cut_at_offset) && (() => settle(field, both(field))),
    });
  }

  function paint() {
    const { ended, standing, checked, asking } = state;
    const live = checked && standing !== 'unknown';
    const editable = live && mayEdit();
    const edited = fields.filter(isEdited);
    const stuck = state.failed || fields.some((field) => clashes(field) || isRefused(field));
    state.copies ||= Boolean(draft.cc || draft.bcc);
    for (const field of fields) paintField(field, editable);

    // The list is kept while it is the same, so that a button in it keeps the focus.
    const files = `${editable} ${fileIDs(draft)}`;
    if (files !== state.files) {
      state.files = files;
      fill(screen, {
        files: draft.attachments.map((file) => make('draft-file', {
          name: file.filename, size: fileSize(file.size), label: `Remove ${file.filename}`, remove: editable && (() => detach(file)),
        })),
      });
    }
    const pending = standing === 'waiting' && edited.length === 0;
    $('[data-slot=send]', screen).textContent = pending ? 'Review and approve' : 'Send';
    const status = !checked ? 'Checking…' : !mayEdit() ? 'Read only' : stuck ? 'Not saved' : edited.length > 0 ? 'Saving…' : 'Saved in Gmail';
    fill(screen, {
      status: !ended && status,
      ended: Boolean(ended), sent: ended === 'DRAFT_SENT', unsent: ended !== 'DRAFT_SENT', ending: endings[ended]?.[0], detail: endings[ended]?.[1],
      leftover: Boolean(ended) && !state.discarding && edited.length > 0,
      typed: edited.map(({ input }) => input.value).join('\n\n'),
      form: !ended,
      from: draft.from || draft.account,
      copies: editable && !state.copies && (() => change({ copies: true }, '#draft-cc')),
      cut: Boolean(draft.body_cut_at_offset),
      trailer: Boolean(draft.untrusted_quoted_text), quoted: draft.untrusted_quoted_text,
      notice: Boolean(standing), standing: standings[standing],
      actions: !asking,
      send: live && host.may('gmail:send') && (pending ? () => host.open(draft.approval_url) : send),
      check: isOpen() && host.may('gmail:read') && (() => inTurn(refresh)),
      attach: editable && (() => $('#draft-picker').click()),
      discard: live && host.may('gmail:delete') && (() => change({ asking: true }, '[data-slot=cancel]')),
      asking,
      cancel: () => change({ asking: false }, '[data-slot=discard]'),
      confirm: () => inTurn(async () => {
        await call('gmail_discard_draft');
        state.discarding = true;
        end('DRAFT_DISCARDED');
      }),
    });
  }

  // leave saves what is left. With nobody to choose between two texts, the draft gets both.
  async function leave() {
    if (!draft) return;
    clearTimeout(saveTimer);
    await inTurn(async () => {
      await save();
      for (const field of fields.filter(clashes)) [field.input.value, field.theirs] = [both(field), undefined];
      await save();
    });
    clearTimeout(watchTimer);
  }

  for (const { name, input } of fields) {
    input.oninput = () => {
      if (name !== 'body' && input.value.includes('\n')) input.value = input.value.replace(/\s*\n\s*/g, name === 'subject' ? ' ' : ', ');
      saveSoon(saveAfter);
    };
    input.onchange = () => saveSoon(0);
    // These wrap, so that no recipient is out of sight, but each is one line.
    input.onkeydown = (event) => { if (event.key === 'Enter' && !event.isComposing && name !== 'body') event.preventDefault(); };
  }
  $('#draft-picker').onchange = ({ target }) => {
    const files = [...target.files];
    target.value = '';
    press($('[data-slot=attach]', screen), () => attach(files));
  };
  addEventListener('focus', () => { if (state && isOpen() && !screen.hidden) lookAgain(); });

  host.start({
    leave,

    // The result may be an old one, so nothing is offered until the present state is known.
    async result(saved) {
      await turn;
      draft = saved;
      state = { merges: 0 };
      for (const field of fields) {
        field.input.value = field.synced = draft[field.name];
        Object.assign(field, { theirs: undefined, refused: undefined, unanswered: [] });
      }
      paint();
      show('composer');
      await attempt(() => inTurn(refresh));
      state.checked = true;
      paint();
    },
  });
})();
