// The secret from the link that `serve` prints. It stands after the '#', which no request carries.

const KEY = `secret of ${location.pathname}`;
// Another site could lay its own buttons over this page, so a framed page has no secret.
const isFramed = window.top !== window;
let secret = null;

function takeFromAddress() {
  const given = new URLSearchParams(location.hash.slice(1)).get("secret");
  if (given !== null) history.replaceState(null, "", location.href.split("#")[0]);
  if (isFramed) return;
  if (/^[\w-]+$/.test(given ?? "")) secret = given;
  try {
    // It lasts as long as the tab, through a reload and from one machine's page to the next.
    if (secret) sessionStorage.setItem(KEY, secret);
    else secret = sessionStorage.getItem(KEY);
  } catch {
    // The browser allows no storage, so it lasts as long as the page.
  }
}

export function secretHeaders() {
  return secret ? { "Rotortwin-Secret": secret } : {};
}

takeFromAddress();
addEventListener("hashchange", takeFromAddress);
