// The small parts that the pictures of Fund share. Scripts load in the order of their names.
"use strict";

const Fund = (() => {
  const { html, svg, icon, described, token, player, sheet } = Arena;

  const SHAPES = {
    demo_day: "M5 21V4M5 4h14l-3 4.5 3 4.5H5",
    pitch_night: "M9 6a3 3 0 0 1 6 0v5a3 3 0 0 1-6 0zM5.5 11a6.5 6.5 0 0 0 13 0M12 17.5V21M9 21h6",
    big_news: "M4 5h13v14H6a2 2 0 0 1-2-2zM17 9h3v8.5a1.5 1.5 0 0 1-3 0M8 9h5M8 12h5M8 15h3",
    board_meeting: "M3 4h18M5 4v11h14V4M12 15v3l-4 3M12 18l4 3M8 12l3-3 2 2 3-3",
    garage: "M3 20V9l9-5 9 5v11M7 20v-8h10v8M7 16h10",
    paperwork: "M6 3h8l4 4v14H6zM14 3v4h4M9 12h6M9 16h6",
    startup: "M12 5v14M5 12h14",
    shop: "M3 9l2-5h14l2 5a3 3 0 0 1-6 0 3 3 0 0 1-6 0 3 3 0 0 1-6 0zM5 12v8h14v-8M10 20v-5h4v5",
    winter: "M12 2v20M3.3 7l17.4 10M3.3 17L20.7 7M9 4l3 2 3-2M9 20l3-2 3 2",
    normal: "M7 18a4.5 4.5 0 0 1-.5-9 6 6 0 0 1 11.5 1.5A3.8 3.8 0 0 1 17.5 18z",
    boom: "M8 12a4 4 0 1 0 8 0 4 4 0 0 0-8 0M12 2v2M12 20v2M2 12h2M20 12h2M5 5l1.5 1.5M17.5 17.5L19 19M5 19l1.5-1.5M17.5 6.5L19 5",
    fail: "M6 6l12 12M18 6L6 18",
    stall: "M5 12h14",
    grow: "M6 15l6-6 6 6",
    rocket: "M6 12l6-6 6 6M6 19l6-6 6 6",
    acquired: "M5 12l5 5 9-10",
    ipo: "M12 3l2.7 5.9 6.3.7-4.7 4.3 1.3 6.3-5.6-3.2-5.6 3.2 1.3-6.3L3 9.6l6.3-.7z",
  };
  const PLANTS = [
    "M7 21h10M12 21v-5M12 16c0-3 2-4 5-4 0 3-2 4-5 4",
    "M7 21h10M12 21v-9M12 12c0-4 3-5 7-5 0 4-3 5-7 5M12 15c0-3-2-5-6-5 0 3 2 5 6 5",
    "M7 21h10M12 21V10M12 15a5 6 0 1 1 .010 0",
    "M7 21h10M12 21V11M12 14l3-3M7 16a4.5 4.5 0 0 1-1-8.8 6.2 6.2 0 0 1 12 0 4.5 4.5 0 0 1-1 8.8z",
  ];
  const PIPS = [[4], [0, 8], [0, 4, 8], [0, 2, 6, 8], [0, 2, 4, 6, 8], [0, 2, 3, 5, 6, 8]];

  const sign = (name) => icon(SHAPES[name]);
  const weather = ([kind, word]) => html(`span.weather.${kind}`, sign(kind), word);

  const die = (face) =>
    svg(
      "svg.die",
      { viewBox: "0 0 24 24", role: "img", "aria-label": `a die showing ${face}` },
      svg("rect", { x: 1, y: 1, width: 22, height: 22, rx: 5 }),
      PIPS[face - 1].map((pip) =>
        svg("circle", { cx: 6.5 + 5.5 * (pip % 3), cy: 6.5 + 5.5 * Math.floor(pip / 3), r: 2 }),
      ),
    );

  // The slices are the seats' in order, then the outside investors' and the founders'.
  function pie(slices) {
    const total = slices.reduce((sum, slice) => sum + slice);
    const owners = [...slices.slice(2).map((_, seat) => `seat-${seat}`), "outside", "founders"];
    const edge = (share) => {
      const angle = (2 * Math.PI * share) / total;
      return `${10 * Math.sin(angle)} ${-10 * Math.cos(angle)}`;
    };
    let done = 0;
    const wedges = slices.map((slice, at) => {
      if (!slice) return null;
      if (slice === total) return svg(`circle.${owners[at]}`, { r: 10 });
      const arc = `M0 0L${edge(done)}A10 10 0 ${+(2 * slice > total)} 1 ${edge((done += slice))}z`;
      return svg(`path.${owners[at]}`, { d: arc });
    });
    return svg("svg.pie", { viewBox: "-10 -10 20 20", "aria-hidden": true }, wedges);
  }

  const portrait = (startup, lens) =>
    lens === "kid" ? html("span.plant", icon(PLANTS[startup.level])) : pie(startup.pie);

  const longShot = (startup) =>
    startup.long_shot && html("span.long-shot", described("long-shot"), "◆");
  const title = (startup) => html("b.title", startup.name, longShot(startup));

  const stakes = ({ stakes: shares, pro_rata }) =>
    html(
      "span.stakes",
      shares.map(
        (stake, seat) =>
          stake &&
          html("span", token(seat), stake, pro_rata && html("span.soft", `(${pro_rata[seat]})`)),
      ),
    );

  const key = (lens, ...more) =>
    html(
      "p.note.fund-key",
      html("span", longShot({ long_shot: true }), "long-shot"),
      lens !== "kid" && [
        html("span", html("i.founders"), "founders"),
        html("span", html("i.outside"), "outside investors"),
        html("span", "Pies run clockwise from the top, in seat order."),
      ],
      more.map((text) => text && html("span", text)),
    );

  const returns = (table) =>
    table &&
    html(
      "div.returns",
      sheet(
        ["Fund", ...table.headings],
        table.rows.map(([seat, ...cells]) => [player(seat), ...cells]),
      ),
    );

  const shopCard = (name, ...parts) =>
    html("section.panel.shop-card", html("b.line", sign("shop"), name), parts);
  const fact = (label, value) =>
    value && html("div.line.apart", html("span.soft", label), html("span", value));

  return { sign, weather, die, portrait, title, stakes, key, returns, shopCard, fact };
})();
