// The script builds a step when it is first unfolded, so a page of any size opens at once. Users' text
// reaches the document only as text nodes.
#include "compiler/why/outline.h"

namespace gyre::why {
namespace {

constexpr std::string_view kBeforeData = R"page(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Why</title>
<style>
:root { color-scheme: light dark; --faint: #777; --line: #8884; }
body { font: 14px/1.6 ui-monospace, monospace; margin: 1.5em; overflow-wrap: anywhere; }
h1 { font-size: 1.2em; }
summary { cursor: pointer; }
summary, .leaf { white-space: pre-wrap; padding-left: 1.1em; }
summary { text-indent: -1.1em; }
summary:hover { background: var(--line); }
details > div { margin-left: .3em; padding-left: 1.2em; border-left: 1px solid var(--line); }
.row { font-weight: 600; }
.note { color: var(--faint); }
button { font: inherit; margin: .3em .5em .3em 0; }
</style>
</head>
<body>
<h1></h1>
<noscript>This page needs JavaScript. Try --format text.</noscript>
<button id="unfold">Unfold a level</button><button id="fold">Fold all</button>
<main></main>
<script id="data" type="application/json">)page";

constexpr std::string_view kAfterData = R"page(</script>
<script>
"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const PAGE = 100, SHORTEST_CHAIN = 3;

function element(tag, text = "", style = "") {
  return Object.assign(document.createElement(tag), {textContent: text, className: style});
}

function fold(heading, count, itemAt, first = 0) {
  const line = count ? element("summary") : element("div", "", "leaf");
  line.append(...heading);
  if (!count) return line;
  const node = element("details"), body = element("div");
  node.append(line, body);
  node.fill = () => body.hasChildNodes() || body.append(...items(first, first + count, itemAt));
  line.addEventListener("click", node.fill);
  return node;
}

// A long list becomes ranges, which unfold in turn.
function items(first, end, itemAt) {
  let size = 1;
  while (end - first > size * PAGE) size *= PAGE;
  const nodes = [];
  for (let at = first; at < end; at += size) {
    const count = Math.min(size, end - at);
    nodes.push(count === 1 ? itemAt(at) : fold([element("span", `${at + 1} to ${at + count}`, "note")], count,
                                               itemAt, at));
  }
  return nodes;
}

function step(id, label = "", without = null) {
  const [row, origin, all] = data.steps[id];
  const below = all.filter(line => line !== without);
  const note = typeof origin === "string" ? `  from ${origin}` : `  by ${data.rules[origin].join("  ")}`;
  return fold([label, element("span", row, "row"), element("span", note, "note")], below.length,
              place => line(below[place]));
}

function line(item) {
  if (typeof item !== "number") return fold([item[0]], item[1].length, place => line(item[1][place]));
  const chain = [];
  for (let id = item; id !== null && typeof data.steps[id][1] !== "string"; id = data.steps[id][3]) chain.push(id);
  if (chain.length < SHORTEST_CHAIN) return step(item);
  chain.reverse();
  return fold([element("span", data.steps[item][0], "row"),
               element("span", `  by a chain of ${chain.length} steps`, "note")], chain.length,
              place => step(chain[place], `${place + 1}. `, chain[place - 1]));
}

function unfoldLevel() {
  const closed = [...document.querySelectorAll("details:not([open])")];
  for (const node of closed.filter(own => !own.parentElement.closest("details:not([open])")).slice(0, PAGE)) {
    node.fill();
    node.open = true;
  }
}

document.title = document.querySelector("h1").textContent = `Why ${data.steps.length ? "" : "not "}${data.question}?`;
document.querySelector("main").append(...data.top.map(line));
document.getElementById("unfold").addEventListener("click", unfoldLevel);
document.getElementById("fold").addEventListener("click", () => {
  for (const node of document.querySelectorAll("details")) node.open = false;
});
unfoldLevel();
if (document.querySelectorAll("details").length < PAGE / 4) unfoldLevel();
</script>
</body>
</html>
)page";

}  // namespace

std::string as_page(const Explanation& explanation) {
  std::string page(kBeforeData);
  // In JSON a '<' stands only in strings, and without one nothing can end the element.
  for (const char byte : page_data(explanation))
    page += byte == '<' ? std::string_view("\\u003c") : std::string_view(&byte, 1);
  return page.append(kAfterData);
}

}  // namespace gyre::why
