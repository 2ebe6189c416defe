// Keeping the page up to date. Nothing is fetched while its tab is hidden.

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export const address = (path, query) => `${path}?${new URLSearchParams(query)}`;

export async function repeat(milliseconds, work) {
  for (;;) {
    const due = pause(milliseconds);
    if (!document.hidden) await work().catch(() => pause(1000));
    await due;
  }
}

export async function fetchHtml(url) {
  const response = await fetch(url, { signal: AbortSignal.timeout(10000) }).catch(() => null);
  document.getElementById("lost").hidden = Boolean(response);
  if (response?.status === 401 || response?.redirected) location.reload(); // the token has changed
  if (!response?.ok) throw new Error(`${url} failed`);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

export function replaceParts(fetched) {
  for (const part of fetched.querySelectorAll("[data-part]")) {
    const shown = document.getElementById(part.id);
    if (!shown || shown.isEqualNode(part)) continue;
    const scrolled = shown.scrollTop;
    shown.replaceWith(part);
    part.scrollTop = scrolled;
  }
}

// Swaps the picture only once the new one has arrived, so that it never flickers.
export async function loadPicture(image, url) {
  const response = await fetch(url, { signal: AbortSignal.timeout(10000) });
  if (!response.ok) throw new Error(`${url} failed`);
  const old = image.src;
  image.src = URL.createObjectURL(await response.blob());
  await image.decode().finally(() => URL.revokeObjectURL(old));
  image.hidden = false;
}
