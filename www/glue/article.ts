// What a script adds to the pages that are for reading: the chosen theme, the drills that are
// solved, and their own address in the iframe snippet.

try {
  const theme = localStorage.getItem("kdrill:theme");
  if (theme) document.documentElement.dataset.theme = theme;
  for (const id of localStorage.getItem("kdrill:solved")?.split(" ") ?? []) {
    document.getElementById(`drill-${id}`)?.classList.add("solved");
  }
} catch {
  // Storage is turned off, so the system's theme stays.
}

const snippet = document.querySelector<HTMLTextAreaElement>("#snippet");
const copy = document.querySelector<HTMLButtonElement>("#copy-snippet");

if (snippet && copy) {
  snippet.value = snippet.value.replace("SITE/", new URL("../../", location.href).href);
  document.querySelector("#snippet-hint")?.remove();
  copy.hidden = false;
  copy.onclick = async () => {
    snippet.select();
    await navigator.clipboard.writeText(snippet.value);
    copy.textContent = "Copied";
  };
}
