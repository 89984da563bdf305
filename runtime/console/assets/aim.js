// A click counts only if it can have been aimed at what it landed on.

import { element } from "./text.js";

// The second click of a double click may be on something that has just moved there.
export function onAimedClick(control, action) {
  control.onclick = (event) => event.detail > 1 || control.ariaDisabled === "true" || action();
}

export function button(label, name, action) {
  const node = element("button", "", label);
  node.type = "button";
  node.ariaLabel = name;
  onAimedClick(node, action);
  return node;
}

// settle holds back the buttons in parts of the page for a moment, after those have
// appeared or moved.
export function settle(...parts) {
  for (const control of parts.flatMap((part) => [...part.querySelectorAll("button[type=button]")])) {
    clearTimeout(control.settling);
    control.ariaDisabled = true;
    control.settling = setTimeout(() => { control.ariaDisabled = false; }, 700);
  }
}
