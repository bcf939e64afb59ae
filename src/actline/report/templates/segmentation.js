const list = document.querySelector("#videos");
const videos = [...list.children];

document.querySelector("#find")?.addEventListener("input", ({ target }) => {
  const wanted = target.value.trim().toLowerCase();
  for (const video of videos) video.hidden = !video.querySelector("h3").textContent.toLowerCase().includes(wanted);
});

// The videos keep their place in the document, and a flex order moves them, which is quick for hundreds.
document.querySelector("#order")?.addEventListener("change", ({ target: { value } }) => {
  Object.assign(list.style, { display: "flex", flexDirection: "column" });
  const sorted = videos.toSorted((a, b) => a.dataset[value] - b.dataset[value]);
  sorted.forEach((video, order) => Object.assign(video.style, { order, flex: "none" }));
  list.scrollTop = 0;
});

const dimming = document.head.appendChild(document.createElement("style"));
const buttons = document.querySelectorAll("#legend button");
for (const button of buttons) {
  button.addEventListener("click", () => {
    const chosen = button.ariaPressed === "false";
    for (const other of buttons) other.ariaPressed = String(chosen && other === button);
    dimming.textContent = chosen ? `.lane b:not(.${button.dataset.class}) { opacity: .12; }` : "";
  });
}
