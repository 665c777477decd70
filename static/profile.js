// Until a member has chosen a time zone, the form starts with their browser's.

const select = document.querySelector('[data-suggest-zone] [name=timeZone]');
if (select) {
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  if (![...select.options].some((option) => option.value === zone)) select.add(new Option(zone.replaceAll('_', ' '), zone), 0);
  select.value = zone;
}
