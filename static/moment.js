// A time is sent in UTC, from a hidden twin of its input. The twin changes only
// when the person does something, so opening a form in any zone moves no time.

const pad = (number, width = 2) => String(number).padStart(width, '0');

function inLocalZone(utc) {
  const t = new Date(`${utc}Z`);
  const day = `${pad(t.getFullYear(), 4)}-${pad(t.getMonth() + 1)}-${pad(t.getDate())}`;
  return `${day}T${pad(t.getHours())}:${pad(t.getMinutes())}${utc.length > 16 ? `:${pad(t.getSeconds())}` : ''}`;
}

for (const input of document.querySelectorAll('.moment input')) {
  const utc = input.defaultValue;
  const local = utc && inLocalZone(utc);
  const twin = Object.assign(document.createElement('input'), { type: 'hidden', name: input.name, value: utc });
  input.removeAttribute('name');
  input.defaultValue = local;
  input.nextElementSibling.textContent = Intl.DateTimeFormat().resolvedOptions().timeZone.replaceAll('_', ' ');
  input.before(twin);

  const shown = input.value;
  input.addEventListener('input', () => {
    // An hour that occurs twice in autumn would not convert back to the same time.
    twin.value = input.value === shown ? utc : input.value && new Date(input.value).toISOString();
  });
}
