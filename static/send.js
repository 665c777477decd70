// Deciding one request reloads the Approvals page. Corrections to the other mails
// wait in the tab meanwhile, each for the very content that it was made to.
if (/^\/w\/[^/]+\/approvals(\/|$)/.test(location.pathname)) {
  const fields = [...document.querySelectorAll('.mail-field')];
  const keyOf = (field) => `${field.id} ${field.form.elements.digest.value}`;
  const earlier = JSON.parse(sessionStorage.corrections ?? '{}');
  const keep = () => {
    sessionStorage.corrections = JSON.stringify(Object.fromEntries(
      fields.filter((field) => field.value !== field.defaultValue || keyOf(field) in earlier).map((field) => [keyOf(field), field.value])));
  };
  for (const field of fields) {
    field.value = earlier[keyOf(field)] ?? field.value;
    field.addEventListener('input', keep);
  }
  keep();
}
