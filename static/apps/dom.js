// What every view builds its page with. Text goes in as text, and nothing here parses markup.

const $ = (selector, within = document) => within.querySelector(selector);

// fill sets each [data-slot] of element that slots names. A string is its text, a list of nodes its
// children, a function its click, and true leaves it as it is. An empty value hides it.
function fill(element, slots) {
  for (const [name, value] of Object.entries(slots)) {
    const slot = element.matches(`[data-slot=${name}]`) ? element : $(`[data-slot=${name}]`, element);
    slot.hidden = !value || Array.isArray(value) && value.length === 0;
    if (typeof value === 'function') slot.onclick = () => press(slot, value);
    else if (Array.isArray(value)) slot.replaceChildren(...value);
    else if (value && value !== true) slot.textContent = value;
  }
  return element;
}

// make fills a copy of the template with the given id.
function make(template, slots = {}) {
  return fill(document.getElementById(template).content.firstElementChild.cloneNode(true), slots);
}

// press ignores a second click until the first is done. Disabling the button would drop the focus.
async function press(button, action) {
  if (button.ariaBusy) return;
  button.ariaBusy = 'true';
  showProblem(null);
  await attempt(action);
  button.ariaBusy = null;
}

// attempt shows what action throws.
async function attempt(action) {
  try {
    await action();
  } catch (error) {
    showProblem(error);
  }
}

function showProblem(error) {
  fill($('#problem'), { message: error?.message }).hidden = !error;
  if (error) $('#loading').hidden = true;
}

// show leaves one of the view's screens visible, and moves the focus there if the person is in the view.
function show(id) {
  const moved = $(`#${id}`).hidden;
  const focused = document.hasFocus();
  for (const screen of document.querySelectorAll('[data-screen]')) screen.hidden = screen.id !== id;
  if (moved && focused) $(`#${id} [tabindex="-1"]`)?.focus();
}

// announce is for screen readers.
function announce(text) {
  $('#announcement').textContent = text;
}

// shortTime is the time of day for today, and otherwise the date.
function shortTime(iso) {
  const day = (date) => formatTime(date, { dateStyle: 'short' });
  const thisYear = new Date(iso).getFullYear() === new Date().getFullYear();
  return formatTime(iso, day(iso) === day(Date.now()) ? { timeStyle: 'short' } : { month: 'short', day: 'numeric', year: thisYear ? undefined : 'numeric' });
}

function formatTime(time, style = { dateStyle: 'medium', timeStyle: 'short' }) {
  return time ? new Date(time).toLocaleString(host.context.locale, { ...style, timeZone: host.context.timeZone }) : '';
}
