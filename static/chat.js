// Ctrl+Enter sends a message.
document.addEventListener('keydown', (event) => {
  if (event.key === 'Enter' && (event.ctrlKey || event.metaKey) && event.target.matches('.message-input')) event.target.form.requestSubmit();
});

// After a message, the next one.
if (location.hash === '#compose') addEventListener('load', () => document.querySelector('#compose textarea')?.focus());
