// A link with a button that copies it. Streamlit's own needs navigator.clipboard, which plain http does not have.

import { element } from "./dom.js";

export function show({ data, parentElement }) {
  const field = element("input", { readOnly: true, value: data.link, ariaLabel: "The link", onfocus: () => field.select() });
  const button = element("button", { type: "button" }, "Copy");
  button.onclick = () => {
    field.select();
    button.textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl+C";
  };
  parentElement.querySelector(".knn-link")?.remove();
  parentElement.append(element("div", { className: "knn-link" }, field, button));
}
