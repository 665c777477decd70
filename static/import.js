// Conveniences for the import pages.

const page = document.querySelector('[data-import]');
const drop = page?.querySelector('.import-drop');

// A large file takes a while. The button is not disabled, because its name must still be sent.
page?.addEventListener('submit', ({ submitter: button }) => {
  if (!button?.dataset.busy) return;
  const label = button.textContent;
  button.textContent = button.dataset.busy;
  button.setAttribute('aria-disabled', 'true');
  addEventListener('pageshow', () => {
    button.textContent = label;
    button.removeAttribute('aria-disabled');
  }, { once: true });
});

// Once the mapping has changed, the preview no longer says what Import would do.
page?.addEventListener('input', () => {
  const confirm = page.querySelector('[name=confirm]');
  if (!confirm) return;
  confirm.previousElementSibling.classList.add('primary');
  confirm.remove();
  page.querySelector('.import-stale').hidden = false;
});

drop?.addEventListener('dragover', (event) => {
  event.preventDefault();
  drop.toggleAttribute('data-over', true);
});
drop?.addEventListener('dragleave', () => drop.removeAttribute('data-over'));
drop?.addEventListener('drop', (event) => {
  event.preventDefault();
  drop.removeAttribute('data-over');
  if (event.dataTransfer.files.length !== 1) return;
  const input = drop.querySelector('input');
  input.files = event.dataTransfer.files;
  input.form.requestSubmit(drop.querySelector('button'));
});
