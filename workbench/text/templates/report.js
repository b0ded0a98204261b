for (const slider of document.querySelectorAll(".slider")) {
  const input = slider.querySelector("input");
  const sizes = input.dataset.sizes.split(" ").map(Number);
  const update = () => {
    const text = `n = ${sizes[input.value].toLocaleString("en")}`;
    slider.querySelector("output").textContent = text;
    input.setAttribute("aria-valuetext", text);
    for (const frame of slider.querySelectorAll("[data-frame]")) {
      frame.style.display = frame.dataset.frame === input.value ? "" : "none";
    }
  };
  input.addEventListener("input", update);
  // After Back, a browser restores the slider's position later than this script runs.
  addEventListener("pageshow", update);
}

for (const image of document.querySelectorAll("figure img")) {
  image.addEventListener("click", () => image.classList.toggle("enlarged"));
}

let openedToPrint = [];
addEventListener("beforeprint", () => {
  openedToPrint = [...document.querySelectorAll("details:not([open])")];
  for (const details of openedToPrint) details.open = true;
});
addEventListener("afterprint", () => {
  for (const details of openedToPrint) details.open = false;
});
