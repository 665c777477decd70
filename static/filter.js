// Conveniences for the filter of a list.

// Another test may take other controls, which the server draws. The fragment brings the focus back.
document.querySelector('.filter')?.addEventListener('change', ({ target: select, currentTarget: form }) => {
  if (!select.dataset.shape || select.selectedOptions[0].dataset.shape === select.dataset.shape) return;
  form.action = `${location.pathname}#${select.id}`;
  form.requestSubmit();
});

const closeDropdown = (inside) => {
  const open = document.querySelector('.dropdown[open]');
  if (open && !open.contains(inside)) open.open = false;
};
document.addEventListener('click', (event) => closeDropdown(event.target));
document.addEventListener('keydown', (event) => event.key === 'Escape' && closeDropdown(null));
