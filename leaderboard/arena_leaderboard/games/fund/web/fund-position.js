// The board of Fund, as board.py describes it.
"use strict";

Fund.table = (() => {
  const { html, when, term, token, player, signed, sheet } = Arena;
  const { sign, weather, die, portrait, title, stakes, key, funds, returns, shopCard, fact } = Fund;

  const COLUMNS = ["open", "bonus", "secret", "flag"];

  // The row and column of a space, clockwise from the top left corner.
  function square(space, spaces) {
    const side = spaces / 4;
    const along = space % side;
    const sides = [
      [0, along],
      [along, side],
      [side, side - along],
      [side - along, 0],
    ];
    const [row, column] = sides[Math.floor(space / side)];
    return { "--row": row + 1, "--column": column + 1 };
  }

  // On a phone a space is about seven letters wide, so a long name breaks between its parts.
  const breakable = (name) =>
    name.split(/(?<=[a-z])(?=[A-Z]|work)/).map((part, at) => [at > 0 && html("wbr"), part]);

  function face(kind, name, lot, lens) {
    if (kind === "startup" && lot) {
      const terms = html("span.terms", html("span", lot.stage), html("span.soft", lot.price));
      return [
        title({ ...lot, name: breakable(lot.name) }),
        html("span.line", portrait(lot, lens), terms),
        stakes({ stakes: lot.stakes }),
      ];
    }
    if (kind === "shop") {
      const owner =
        lot.owner === null
          ? html("span.terms", html("span", "For sale"), html("span.soft", lot.price))
          : html("span.owner", html("span.terms", "Owner"), token(lot.owner));
      return [html("b.title", term(kind, name)), html("span.line", sign(kind), owner)];
    }
    return [sign(kind), html("span.title", term(kind, kind === "startup" ? "Empty" : breakable(name)))];
  }

  function space(picture, [kind, name], at) {
    const { lots, positions, mover, lens, track } = picture;
    const pawn = (position, seat) =>
      position === at && html("span.pawn" + when(seat === mover, "moving"), token(seat));
    return html(
      `div.space.${kind}` + when(!lots[at], "plain") + when(positions[mover] === at, "visited.moved"),
      square(at, track.length),
      { "--level": lots[at]?.level ?? 0 },
      face(kind, name, lots[at], lens),
      html("span.pawns", positions.map(pawn)),
    );
  }

  function centre(picture) {
    const acting = picture.mover ?? picture.to_act;
    const name = (seat) => html("span.line" + when(seat === acting, "acting"), player(seat));
    const [roller, dice] = picture.roll ?? [];
    return html(
      "div.centre",
      html(
        "div.line.apart",
        html("div", html("h2", picture.year), html("small", picture.turn)),
        weather(picture.weather),
      ),
      funds(picture.headings, ["cash", "uncalled", "scouts", "value"], picture.funds, name),
      html(
        "div.line.waiting",
        dice && html("span.line.dice", token(roller), dice.map(die)),
        html("span", picture.status),
      ),
    );
  }

  function flag({ flag: colour, flag_public }) {
    if (colour === null) return html("span.soft", "?");
    const kind = { none: "soft", yellow: "warn", red: "bad" }[colour];
    return html(`span.${kind}`, colour, flag_public && html("b", "!"));
  }

  function startups({ track, lots, lens, headings, hidden }) {
    const row = (startup) => [
      html(
        "span.line",
        portrait(startup, lens),
        html("span", title(startup), html("small", `${startup.stage}, ${startup.price}`)),
      ),
      startup.open,
      signed(startup.bonus),
      startup.secret === null ? html("span.soft", "?") : signed(startup.secret),
      flag(startup),
      [lens === "pro" && html("span.post-money", startup.post_money), stakes(startup)],
    ];
    const named = (each) => term(each, headings[each]);
    const lower = (each) => term(each, each);
    const owners =
      lens === "pro"
        ? [named("post-money"), ", ", lower("owners"), " (", lower("pro-rata"), ")"]
        : named("owners");
    const live = lots
      .filter((lot, at) => lot && track[at][0] === "startup")
      .map((lot, at) => ({ ...lot, secret: hidden[at][0], flag: hidden[at][1] }));
    const top = [term("stage", "Startup, stage, price"), ...COLUMNS.map(named), owners];
    return html("div.startups", sheet(top, live.map(row)));
  }

  const shop = (name, lot) =>
    shopCard(
      name,
      lot.owner === null ? fact("For sale", lot.price) : player(lot.owner),
      fact("Profit a year", lot.profit),
      fact("Upgrades", lot.upgrades || null),
      fact(term("loan", "Loan"), lot.loan),
      lot.owner !== null && fact("Sells for", lot.sells_for),
    );

  const table = (picture) => [
    html(
      "section.board",
      picture.track.map((each, at) => space(picture, each, at)),
      centre(picture),
    ),
    html("div.reserves", funds(picture.headings, ["uncalled", "scouts"], picture.funds)),
    returns(picture.headings, picture.funds),
    startups(picture),
    key(
      picture.lens,
      "! a public flag",
      "? not known to this seat",
      "The green band on a space grows with the stage.",
      "Gold marks the seat whose turn it is, and its space.",
    ),
    html(
      "div.cards",
      picture.track.map(([kind, name], at) => kind === "shop" && shop(name, picture.lots[at])),
    ),
  ];

  return (picture) =>
    table({ ...picture, funds: picture.funds.map((fund, seat) => ({ ...fund, seat })) });
})();
