// The hand-coded model of a cyclic group: score(c) = Σ α·cos(2πk(a + b − c)/n).
// `places` gives each token's place in the group's order, and n for a token that is set apart.
"use strict";

const [BLUE, ORANGE, GREEN, GREY] = ["#0072b2", "#d55e00", "#009e73", "#8a9199"];
const MOST_WAVES = 6;

function drawn(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function circle(k, n, a, b) {
  const hand = (place, colour, width) => {
    const angle = (2 * Math.PI * k * place) / n;
    const tip = { x2: 34 * Math.cos(angle), y2: -34 * Math.sin(angle) };
    return drawn("line", { ...tip, stroke: colour, "stroke-width": width, "stroke-linecap": "round" });
  };
  const parts = [drawn("circle", { r: 34, fill: "none", stroke: GREY })];
  parts.push(hand(a + b, ORANGE, 6), hand(a, BLUE, 2.5), hand(b, GREEN, 2.5));
  return drawn("svg", { viewBox: "-45 -38 90 76", "aria-hidden": true }, ...parts);
}

function chart(title, scores, reach, best, height) {
  const x = (token) => `${(100 * (token + 0.5)) / scores.length}%`;
  const bars = scores.map((score, token) => {
    const ends = { x1: x(token), x2: x(token), y1: height / 2, y2: (height / 2) * (1 - score / reach) };
    return drawn("line", { ...ends, stroke: token === best ? ORANGE : GREY, "stroke-width": token === best ? 4 : 1.5 });
  });
  const [box, label] = [document.createElement("div"), document.createElement("small")];
  label.textContent = title;
  box.append(label, drawn("svg", { height, "aria-hidden": true }, ...bars, bars[best]));
  return box;
}

function key() {
  const hands = [["a", BLUE], ["b", GREEN], ["their sum", ORANGE]].flatMap(([text, stroke], line) => [
    drawn("line", { x2: 14, y1: 14 + 20 * line, y2: 14 + 20 * line, stroke, "stroke-width": 4 }),
    drawn("text", { x: 19, y: 18 + 20 * line }, text),
  ]);
  return drawn("svg", { height: 66, "aria-hidden": true }, ...hands);
}

function start(figure) {
  const { order: n, amplitudes, names, places, example } = JSON.parse(figure.dataset.waves);
  const inputs = [...figure.querySelectorAll("input")];
  const [output, waves] = [figure.querySelector("output"), figure.querySelector(".waves")];

  function show() {
    const tokens = inputs.map((input) => names.indexOf(input.value.trim()));
    const [a, b] = [places.a[tokens[0]], places.b[tokens[1]]];
    waves.replaceChildren();
    if (tokens.includes(-1)) {
      output.textContent = `Give each one of ${names.slice(0, 3).join(", ")}, …, ${names.at(-1)}.`;
      return;
    }
    if (a === n || b === n) {
      output.textContent = `${names[tokens[a === n ? 0 : 1]]} lies on no circle, and is dealt with apart.`;
      return;
    }
    const terms = amplitudes.map(([k, alpha]) =>
      places.answer.map((c) => (c === n ? 0 : alpha * Math.cos((2 * Math.PI * k * (a + b - c)) / n))),
    );
    const total = names.map((_, c) => terms.reduce((sum, term) => sum + term[c], 0));
    const best = total.indexOf(Math.max(...total));
    const sizes = amplitudes.map(([, alpha]) => Math.abs(alpha));
    amplitudes.slice(0, MOST_WAVES).forEach(([k], index) => {
      waves.append(circle(k, n, a, b), chart(`frequency ${k}`, terms[index], Math.max(...sizes), best, 52));
    });
    const title = `all ${terms.length} added up, for each answer from ${names[0]} to ${names.at(-1)}`;
    waves.append(key(), chart(title, total, sizes.reduce((x, y) => x + y), best, 130));
    output.textContent = `The highest score goes to ${names[best]}.`;
  }

  inputs.forEach((input, side) => {
    input.value = names[example[side]];
    input.addEventListener("input", show);
  });
  show();
}

document.querySelectorAll(".demo").forEach(start);
