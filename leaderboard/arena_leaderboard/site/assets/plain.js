// Draws an outline, which games/outline.py describes. A game's own scripts may replace any of it.
"use strict";

(() => {
  const { html, svg, described, when, player } = Arena;
  const HUES = [0, 50, 310, 180, 28, 110, 265, 215];
  const HEX = "0,-.577 .5,-.289 .5,.289 0,.577 -.5,.289 -.5,-.289";
  const SHORT_CHARS = 30;

  // Marks what differs from the picture before, if that had the same layout.
  function text(lines, before) {
    const comparable = before?.length === lines.length && lines.length > 1;
    function line(now, at) {
      const [marks, old] = [[...now], [...(comparable ? before[at] : now)]];
      if (old.length !== marks.length) return [now, "\n"];
      return [marks.map((mark, n) => (mark === old[n] ? mark : html("mark", mark))), "\n"];
    }
    const block = html("pre", lines.map(line));
    block.normalize();
    return scrolling(block, Math.max(0, ...lines.map((each) => each.length)));
  }

  // A picture of the terminal, in its own colours.
  function terminal(lines) {
    const run = ([words, ink, paper, looks]) =>
      html(["span", ...looks].join("."), { "--run-ink": ink, "--run-paper": paper }, words);
    const width = (runs) => runs.reduce((sum, [words]) => sum + words.length, 0);
    const block = html("pre.terminal", lines.map((runs) => [runs.map(run), "\n"]));
    return scrolling(block, Math.max(...lines.map(width)));
  }

  const scrolling = (block, width) =>
    html("div.scrolling", { "--width": Math.max(width, 1), tabindex: 0 }, block);

  function board({ board: rows, tinted }, before) {
    const cell = (y) => (mark, x) => {
      const hue = HUES[(mark.codePointAt(0) ?? 0) % HUES.length];
      const changed = (before?.[y]?.[x] ?? mark) !== mark;
      const classes = when(tinted && mark && mark !== "0", "taken") + when(changed, "changed");
      return html("td" + classes, { "--hue": hue }, mark);
    };
    const top = html("tr", html("th"), rows[0].map((_, x) => html("th", { scope: "col" }, x)));
    const row = (cells, y) => html("tr", html("th", { scope: "row" }, y), cells.map(cell(y)));
    return scrolling(html("table.board", top, rows.map(row)), Math.max(rows.length, rows[0].length));
  }

  // A cell is one unit wide, and its middle is at whole numbers.
  function grid({ grid: rows, pieces, shape, across, down, last, line, edges }, before) {
    const hexes = shape === "hexes";
    const at = (y, x) => (hexes ? [x + y / 2, y * 0.866] : [x, y]);
    const [right, bottom] = at(rows.length - 1, across.length - 1);
    const looks = new Map(pieces.map(([mark, ...look]) => [mark, look]));
    const cells = rows.flatMap((row, y) => row.map((mark, x) => [y, x, mark]));
    const marked = last ?? cells.filter(([y, x, mark]) => (before?.[y]?.[x] ?? mark) !== mark);
    const isIn = (list, y, x) => list.some((cell) => cell[0] === y && cell[1] === x);
    const square = { x: -0.5, y: -0.5, width: 1, height: 1 };
    const moved = (y, x) => ({ transform: `translate(${at(y, x)})` });

    function ground([y, x]) {
      if (shape === "points") return null;
      const classes = when(shape === "chequered" && (x + y) % 2, "dark") + when(isIn(marked, y, x), "last");
      return svg(`${hexes ? "polygon" : "rect"}.cell${classes}`, hexes ? { points: HEX } : square, moved(y, x));
    }
    function piece([y, x, mark]) {
      const [colour, symbol] = looks.get(mark) ?? [];
      const size = { "font-size": Math.min(0.6, 1.4 / mark.length) };
      const face = !colour
        ? mark && svg("text.word", size, mark)
        : symbol
          ? svg(`text.piece.${colour}`, symbol)
          : svg(`circle.piece.${colour}`, { r: shape === "points" ? 0.47 : 0.4 });
      const dot = isIn(marked, y, x) && (shape === "points" || (colour && !symbol));
      const parts = [face, dot && svg(`circle.dot.on-${colour}`, { r: 0.13 })];
      parts.push(isIn(line, y, x) && svg("circle.won", { r: 0.44 }));
      if (!parts.some(Boolean)) return null;
      return svg("g", moved(y, x), svg("title", `${across[x]} ${down[y]}: ${mark}`), parts);
    }
    const stroke = (classes, ...ends) => svg(`path${classes}`, { d: `M${ends.map((end) => at(...end)).join("L")}` });
    const [low, high, wide] = [-0.74, rows.length - 0.26, across.length - 0.26];
    const rim = edges.length > 0 && [
      [edges[0], [low, 0], [low, wide - 0.4]],
      [edges[0], [high, -0.4], [high, wide + low]],
      [edges[1], [0, low], [high - 0.4, low]],
      [edges[1], [-0.4, wide], [high + low, wide]],
    ].map(([colour, ...ends]) => [stroke(".edge.under", ...ends), stroke(`.edge.${colour}`, ...ends)]);
    const lattice = shape === "points" && [
      svg("rect.wood", { ...square, width: right + 1, height: bottom + 1 }),
      rows.map((_, y) => stroke(".rule", [y, 0], [y, right])),
      across.map((_, x) => stroke(".rule", [0, x], [bottom, x])),
    ];
    // Coordinates keep their size on the screen, however many cells there are.
    const font = Math.min(0.78, Math.max(0.2, (right + 2.5) * 0.038));
    const [inset, rest] = rim ? [0.88, 1.1] : [0.54, 0.6];
    const away = -inset - font * 0.7;
    const label = (words, [x, y]) => svg("text.coordinate", { x, y, "font-size": font }, words);
    const start = [down.some(Boolean) ? away - font * 0.7 : -rest, away - font * 0.7];
    const [width, height] = [right + rest - start[0], bottom + rest - start[1]];
    return svg(
      `svg.grid.${shape}`,
      { viewBox: [...start, width, height].join(" "), "--wide": width, "--tall": height },
      described(`The board: ${rows.map((row) => row.map((mark) => mark || "-").join(" ")).join(", ")}`),
      [rim, lattice, cells.map(ground), cells.map(piece)],
      across.map((words, x) => label(words, [x - (hexes ? 0.4 : 0), away])),
      down.map((words, y) => label(words, [at(y, 0)[0] + away, at(y, 0)[1]])),
    );
  }

  function cards({ cards: faces, label }) {
    const card = ([face, marked]) =>
      face === null
        ? html("span.face.back", described("A hidden card"))
        : html("span.face" + when(/[♥♦]$/.test(face), "red") + when(marked, "last"), face.replace(/[♠♥♦♣]/g, "$&\ufe0e"));
    return html("span.faces", label && html("span.soft", label), faces.map(card));
  }

  // A column with many cards gets a line of its own, so that it fits a phone.
  function seats({ seats: rows, headings, acting }) {
    const isWide = (_, at) => rows.some((row) => row[at].cards?.length > 3);
    const narrow = (row) => row.filter((cell, at) => !isWide(cell, at));
    const seat = (row, at) =>
      html(
        "tbody" + when(at === acting, "turn"),
        html("tr", html("th", { scope: "row" }, player(at), at === acting && html("span.unseen", " to move")), narrow(row).map((cell) => html("td", draw(cell)))),
        row.filter(isWide).map((cell) => html("tr.wide", html("td", { colspan: narrow(row).length + 1 }, draw(cell)))),
      );
    const top = html("tr", ["Seat", ...narrow(headings)].map((heading) => html("th", heading)));
    return scrolling(html("table.by-seat", html("thead", top), rows.slice(0, Arena.names.length).map(seat)), 1);
  }

  function table({ columns, rows }) {
    const top = html("tr", html("th"), columns.map((name) => html("th", name)));
    const row = (cells, at) => html("tr", html("th.soft", at), cells.map((each) => html("td", each)));
    return scrolling(html("table", html("thead", top), html("tbody", rows.map(row))), 1);
  }

  function fields(pairs, before) {
    const old = new Map(before);
    const size = (part) => (typeof part !== "string" ? ".block" : when(part.length > SHORT_CHARS, "long"));
    const field = ([name, part]) =>
      html("div" + size(part), html("dt", name), html("dd", draw(part, old.get(name))));
    return html("dl", pairs.map(field));
  }

  function draw(part, before) {
    if (typeof part === "string") return part;
    if (part.lines) return text(part.lines, before?.lines);
    if (part.paragraphs) {
      return html("div.paragraphs", part.paragraphs.map((lines, at) => text(lines, before?.paragraphs?.[at])));
    }
    if (part.parts) {
      const each = (one, at) => html(typeof one === "string" ? "p" : "div" + when(one.grid, "with-grid"), draw(one, before?.parts?.[at]));
      return html("div.parts", part.parts.map(each));
    }
    if (part.grid) return grid(part, before?.grid);
    if (part.cards) return cards(part);
    if (part.seats) return seats(part);
    if (part.runs) return terminal(part.runs);
    if (part.board) return board(part, before?.board);
    return part.fields ? fields(part.fields, before?.fields) : table(part);
  }

  const picture = ({ outline }, before) =>
    html(
      "section.panel.plain",
      !outline.parts?.some((part) => part.seats) && html("p.players", Arena.names.map((_, seat) => player(seat))),
      draw(outline, before?.outline),
    );

  Arena.game = { table: picture, scene: picture, report: (report) => picture(report) };
})();
