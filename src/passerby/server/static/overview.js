import { fetchHtml, repeat, replaceParts } from "./fetching.js";
import { View } from "./view.js";

const names = (page) => JSON.stringify([...page.querySelectorAll(".view")].map((view) => view.dataset.camera));

for (const element of document.querySelectorAll(".view")) new View(element);
repeat(1000, async () => {
  const fetched = await fetchHtml("/");
  if (names(fetched) === names(document)) replaceParts(fetched);
  else location.reload(); // it was restarted with other cameras
});
