// Text from the server only ever becomes text nodes.

export const $ = (selector, root = document) => root.querySelector(selector);

export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

function fragment(parts) {
  const whole = document.createDocumentFragment();
  whole.append(...parts);
  return whole;
}

// marked highlights the escapes in JSON or a name, which the server has written in
// place of what would be invisible or would change direction. Each string of the
// JSON reads in its own direction, and cannot move what is around it.
export function marked(text) {
  const escapes = (part) => part.split(/(\\(?:u[0-9a-f]{4}|U[0-9a-f]{8}|x[0-9a-f]{2}|.))/)
    .map((piece, i) => i % 2 && !/^\\["\\]$/.test(piece) ? element("mark", "", piece) : piece);
  return fragment(text.split(/"((?:[^"\\]|\\.)*)"/).flatMap((part, i) => {
    if (i % 2 === 0) return escapes(part);
    const string = element("span", "", ...escapes(part));
    string.dir = directionOf(part.replace(/\\(?:[uUx][0-9a-f]+|.)/g, ""));
    return ['"', string, '"'];
  }));
}

const rightToLeft = /[\p{sc=Hebrew}\p{sc=Arabic}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\p{sc=Adlam}]/u;
const directionOf = (text) => rightToLeft.test(text.match(/\p{L}/u)?.[0] ?? "") ? "rtl" : "ltr";

// These are the characters that package plain escapes.
const hidden = /((?![ \n])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800\ufffd]|(?<=\p{M}{3})\p{M})/u;

function escape(char) {
  const hex = char.codePointAt(0).toString(16);
  return hex.length > 4 ? `\\U${hex.padStart(8, "0")}` : `\\u${hex.padStart(4, "0")}`;
}

// prose shows text that the server has not escaped, so a backslash in it is only a
// backslash. It marks the given names, where they stand as words.
export function prose(text, names = []) {
  const words = (part) => part.split(/([\w-]+(?:(?:\[\w*\]|\.(?=\w))[\w-]*)*)/)
    .map((word, i, all) => i % 2 && names.some((name) => name(word, all[i - 2])) ? element("code", "data", word) : word);
  const node = element("span", "prose", ...text.split(hidden).flatMap((part, i) => i % 2 ? element("mark", "", escape(part)) : words(part)));
  node.dir = directionOf(text);
  return node;
}

export function timeOf(text) {
  const date = new Date(text);
  const node = element("time", "", date.toLocaleString([], { dateStyle: "medium", timeStyle: "medium", hourCycle: "h23" }));
  node.dateTime = text;
  return node;
}
