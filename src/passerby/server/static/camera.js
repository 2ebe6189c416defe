import { Editor } from "./editor.js";
import { fetchHtml, loadPicture, repeat, replaceParts } from "./fetching.js";
import { View } from "./view.js";

async function refreshPast({ whole = false } = {}) {
  const query = location.search;
  const fetched = await fetchHtml(`/parts/past${query}`);
  if (query !== location.search) return;
  if (whole || !document.getElementById("heat")) {
    document.getElementById("past").replaceWith(fetched.getElementById("past"));
  } else {
    replaceParts(fetched);
  }
}

// Another period or place is shown without a jump to the top of the page.
function goTo(url) {
  history.pushState(null, "", url);
  refreshPast({ whole: true });
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("#past nav a[href]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  goTo(link.href);
});
document.addEventListener("change", ({ target }) => {
  if (target.id !== "day" || target.value < "2000") return; // it is empty, or its year is half typed
  const url = new URL(location);
  url.searchParams.set("day", target.value);
  goTo(url);
});
addEventListener("popstate", () => refreshPast({ whole: true }));

new Editor(new View(document.querySelector(".view")), refreshPast);
repeat(1000, async () => replaceParts(await fetchHtml(`/parts/present${location.search}`)));
repeat(5000, refreshPast);
repeat(10000, () => loadPicture(document.getElementById("heat"), `/api/heat.jpg${location.search}`));
