// Conveniences only: every page works without them.

async function copy(button) {
  await navigator.clipboard.writeText(button.dataset.copy);
  button.toggleAttribute('data-copied', true);
  setTimeout(() => button.removeAttribute('data-copied'), 2000);
}

// A confirmation is a popover, which needs no script. As a modal it also holds the focus.
function toggleModal(event, dialog) {
  event.preventDefault();
  if (dialog.open) dialog.close();
  else dialog.showModal();
}

document.addEventListener('click', (event) => {
  const button = event.target.closest('button');
  if (button?.dataset.copy) copy(button);
  if (button?.popoverTargetElement instanceof HTMLDialogElement) toggleModal(event, button.popoverTargetElement);
});

// "/" goes to the search box.
document.addEventListener('keydown', (event) => {
  const search = document.querySelector('input[type=search]');
  if (event.key !== '/' || event.ctrlKey || event.metaKey || !search || event.target.closest('input, select, textarea')) return;
  event.preventDefault();
  search.select();
  search.focus();
});

// The server writes times in UTC, not knowing the reader's zone.
const localTime = new Intl.DateTimeFormat('en', { dateStyle: 'medium', timeStyle: 'short' });
for (const time of document.querySelectorAll('time[data-local]')) {
  time[time.dataset.local === 'title' ? 'title' : 'textContent'] = localTime.format(new Date(time.dateTime));
}

// On a low screen the sidebar scrolls, and starts at the present page.
const place = document.querySelector('#sidebar nav [aria-current]');
if (place && place.offsetTop > place.parentElement.clientHeight) place.parentElement.scrollTop = place.offsetTop;

document.querySelector('[aria-invalid]')?.focus();
