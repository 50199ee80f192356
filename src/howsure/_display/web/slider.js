// Without scripts the slider stays hidden, and the list below it gives every position's sentence.
for (const figure of document.querySelectorAll(".moving")) {
  const slider = figure.querySelector("input"), frames = [...figure.querySelectorAll(".frame")];
  slider.parentNode.hidden = false;
  (slider.oninput = () => {
    frames.forEach((frame, place) => frame.hidden = place != slider.value);
    const text = frames[slider.value].dataset.value;
    slider.setAttribute("aria-valuetext", figure.querySelector("output").value = text);
  })();
}
