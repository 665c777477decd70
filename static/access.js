// The pages of keys and connections. Without scripts, a button updates the preview and a countdown stands still.

const form = document.querySelector('form.previewed');
const updateButton = document.querySelector('#update-preview');
let pending;

// The server renders the preview, with the same function that answers tools/list.
async function updatePreview() {
  pending?.abort();
  const { signal } = pending = new AbortController();
  const preview = document.querySelector('.tool-preview');
  preview.ariaBusy = 'true';
  try {
    const response = await fetch(updateButton.formAction, { method: 'POST', body: new URLSearchParams(new FormData(form)), signal });
    const page = new DOMParser().parseFromString(await response.text(), 'text/html');
    preview.replaceChildren(...page.querySelector('.tool-preview').childNodes);
    updateButton.hidden = true;
  } catch {
    if (signal.aborted) return;
    // A stale preview would be a wrong one.
    preview.textContent = 'The preview could not be updated.';
    updateButton.hidden = false;
  }
  preview.ariaBusy = 'false';
}

if (form) {
  updateButton.hidden = true;
  form.addEventListener('change', (event) => {
    if (['scopes', 'toolsets', 'level', 'role', 'member'].includes(event.target.name)) updatePreview();
  });
  // Going back restores the form's choices without a change event.
  window.addEventListener('pageshow', () => {
    if (performance.getEntriesByType('navigation')[0].type !== 'navigate') updatePreview();
  });
}

function timeLeft(seconds) {
  if (seconds <= 0) return 'now';
  const days = Math.floor(seconds / 86400);
  const clock = new Date(seconds * 1000).toISOString().slice(11, 19);
  return days ? `in ${days} d ${clock}` : `in ${clock}`;
}

for (const countdown of document.querySelectorAll('[data-seconds-left]')) {
  const end = Date.now() + countdown.dataset.secondsLeft * 1000;
  const tick = () => { countdown.textContent = timeLeft(Math.round((end - Date.now()) / 1000)); };
  tick();
  setInterval(tick, 1000);
}
