// The type-ahead of a picker, as an ARIA combobox. Without it, the server finds the typed name.

const shortestQuery = 2;
const pause = 120;

const element = (tag, properties, ...children) => {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
};

function enhance(picker) {
  const input = [...picker.querySelectorAll('.picker-name')].at(-1);
  const list = element('div', { id: `${input.id}-matches`, className: 'menu', role: 'listbox', ariaLabel: input.ariaLabel, hidden: true });
  picker.append(list);
  Object.assign(input, { role: 'combobox', ariaAutoComplete: 'list', ariaExpanded: 'false' });
  input.setAttribute('aria-controls', list.id);

  let hits = [];
  let active = -1;
  let timer;
  let request;

  // Names that are finished stay as they were typed, and the last is the one to find.
  const finished = () => ('parted' in picker.dataset && input.value.match(/^.*(;|@[^,;]*,)/)?.[0]) || '';
  const query = () => input.value.slice(finished().length).trim();

  function highlight(index) {
    active = index;
    hits.forEach((_, i) => { list.children[i].ariaSelected = String(i === active); });
    input.setAttribute('aria-activedescendant', list.children[active]?.id ?? '');
    list.children[active]?.scrollIntoView({ block: 'nearest' });
  }

  function show(found) {
    hits = found ?? [];
    list.replaceChildren(...hits.map((hit, i) => element('div', { id: `${list.id}-${i}`, role: 'option', onclick: () => choose(hit) },
      element('span', { className: 'truncate' }, hit.title),
      element('span', { className: 'hint truncate' }, hit.snippet))));
    if (found?.length === 0) list.append(element('p', { role: 'status' }, picker.dataset.none));
    list.hidden = !found;
    input.ariaExpanded = String(hits.length > 0);
    highlight(hits.length > 0 ? 0 : -1);
  }

  function close() {
    clearTimeout(timer);
    request?.abort();
    show(null);
  }

  async function search() {
    request = new AbortController();
    try {
      const response = await fetch(`${picker.dataset.source}?${new URLSearchParams({ q: query() })}`, { signal: request.signal });
      show(await response.json());
    } catch {
      // The name can still be sent as it was typed.
    }
  }

  function choose(hit) {
    for (const box of picker.querySelectorAll('.picked input')) {
      if (hit.id.endsWith(box.value) || !('many' in picker.dataset)) box.parentElement.remove();
    }
    const chip = picker.querySelector('template').content.cloneNode(true);
    chip.querySelector('input').value = hit.id;
    chip.querySelector('span').textContent = hit.title;
    picker.querySelector('.picker-name').before(chip);
    picker.parentElement.querySelector('.candidates')?.remove();
    input.value = finished();
    close();
  }

  input.addEventListener('input', () => {
    close();
    if (query().length >= shortestQuery) timer = setTimeout(search, pause);
  });
  input.addEventListener('blur', close);
  list.addEventListener('mousedown', (event) => event.preventDefault()); // keeps the focus in the input
  input.addEventListener('keydown', (event) => {
    const act = {
      ArrowDown: () => highlight((active + 1) % hits.length),
      ArrowUp: () => highlight((active + hits.length - 1) % hits.length),
      Enter: () => choose(hits[active]),
      Escape: close,
    }[event.key];
    if (!act || hits.length === 0 || event.isComposing) return;
    event.preventDefault();
    act();
  });
}

document.querySelectorAll('.picker').forEach(enhance);
