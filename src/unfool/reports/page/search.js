// The searchable list. Users' text enters the page as text nodes alone.
const PAGE = 20, TAGS = { old: "del", new: "ins", kept: "span", premise: "small" };
const [data, box, list, count, more] = ["data", "search", "examples", "count", "more"].map(id => document.getElementById(id));
const examples = JSON.parse(data.textContent);
const without = (one, kind) => one.pieces.filter(piece => piece[0] !== kind).map(piece => piece[1]).join("");
const haystacks = examples.map(one => [one.about, without(one, "new"), without(one, "old")].join("\n").toLowerCase());
let found = [];

function showMore() {
  for (const one of found.slice(list.rows.length, list.rows.length + (list.rows.length ? 10 : 1) * PAGE)) {
    const row = list.insertRow(), about = row.insertCell(), text = row.insertCell();
    about.textContent = one.about;
    for (const [kind, piece] of one.pieces) {
      if (piece) text.appendChild(document.createElement(TAGS[kind])).textContent = piece;
    }
  }
  count.textContent = `Showing ${list.rows.length.toLocaleString("en")} of ${found.length.toLocaleString("en")}`;
  more.hidden = list.rows.length === found.length;
}

function search() {
  const wanted = box.value.trim().toLowerCase();
  found = examples.filter((_, index) => haystacks[index].includes(wanted));
  list.replaceChildren();
  showMore();
}

box.addEventListener("input", search);
more.addEventListener("click", showMore);
search();
