// Draws a self-organising map's regions, its winning node and the trail, as live_map.py gives them.

import { colour, line, prepare, write } from "./canvas.js";
import { labelColour } from "./timeline.js";

const MARGIN = 4;
const KEY_WIDTH = 130;

export function drawMap(canvas, { side, labels, trail, far }, colours) {
  const { pen, height } = prepare(canvas);
  const cell = Math.floor((height - 2 * MARGIN) / side);
  const corner = (node) => [MARGIN + (node % side) * cell, MARGIN + Math.floor(node / side) * cell];
  const middle = (node) => corner(node).map((value) => value + cell / 2);
  const [ink, card] = [colour("ink"), colour("card")];

  const paint = (label, x, y, size) => {
    pen.globalAlpha = label === "healthy" ? 1 : 0.6;
    pen.fillStyle = labelColour(label, colours);
    pen.fillRect(x, y, size, size);
    pen.globalAlpha = 1;
  };
  labels.forEach((label, node) => paint(label, ...corner(node), cell));
  labels.forEach((label, node) => {
    const [x, y] = corner(node);
    if (node % side && labels[node - 1] !== label) line(pen, card, x, y, x, y + cell);
    if (node >= side && labels[node - side] !== label) line(pen, card, x, y, x + cell, y);
    // The places of a fault share its colour.
    write(pen, label.split("/")[1]?.slice(0, 2) ?? "", ...middle(node), "center", ink);
  });

  const names = [...new Set(labels.map((label) => label.split("/")[0]))].sort();
  const rows = Math.floor(height / 17);
  names.forEach((name, index) => {
    const x = MARGIN + side * cell + 12 + KEY_WIDTH * Math.floor(index / rows);
    const y = MARGIN + 17 * (index % rows);
    paint(name, x, y, 11);
    write(pen, name, x + 16, y + 6, "left", ink);
  });

  pen.strokeStyle = pen.fillStyle = ink;
  pen.lineWidth = 1.5;
  trail.slice(0, -1).forEach((node, index) => {
    pen.globalAlpha = (0.8 * (index + 1)) / trail.length;
    pen.beginPath();
    pen.moveTo(...middle(node));
    pen.lineTo(...middle(trail[index + 1]));
    pen.stroke();
    pen.beginPath();
    pen.arc(...middle(node), 2.5, 0, 2 * Math.PI);
    pen.fill();
  });
  pen.globalAlpha = 1;
  if (!trail.length) return;
  // Hollow, where the window lies beyond the reach of its nearest node.
  pen.beginPath();
  pen.arc(...middle(trail.at(-1)), 0.36 * cell, 0, 2 * Math.PI);
  [pen.fillStyle, pen.strokeStyle] = far ? [card, ink] : [ink, card];
  pen.lineWidth = 2;
  pen.fill();
  pen.stroke();
}
