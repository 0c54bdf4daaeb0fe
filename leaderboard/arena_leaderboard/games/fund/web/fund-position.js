// The board of Fund, as board.py describes it.
"use strict";

Fund.table = (() => {
  const { html, when, token, player, signed, sheet } = Arena;
  const { sign, weather, die, portrait, title, stakes, key, returns, shopCard, fact } = Fund;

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

  function face(kind, name, lot, lens) {
    if (kind === "startup" && lot) {
      const terms = html("span.terms", html("span", lot.stage), html("span.soft", lot.price));
      return [
        title(lot),
        html("span.line", portrait(lot, lens), terms),
        stakes({ stakes: lot.stakes }),
      ];
    }
    if (kind === "shop") {
      const owner =
        lot.owner === null
          ? html("span.terms", html("span", "For sale"), html("span.soft", lot.price))
          : html("span.owner", html("span.terms", "Owner"), token(lot.owner));
      return [html("b.title", name), html("span.line", sign(kind), owner)];
    }
    return [sign(kind), html("span.title", kind === "startup" ? "Empty" : name)];
  }

  function space(picture, [kind, name], at) {
    const { lots, positions, mover, lens, track } = picture;
    const pawn = (position, seat) =>
      position === at && html("span.pawn" + when(seat === mover, "moving"), token(seat));
    return html(
      `div.space.${kind}` + when(!lots[at], "plain") + when(positions[mover] === at, "visited"),
      square(at, track.length),
      { "--level": lots[at]?.level ?? 0 },
      face(kind, name, lots[at], lens),
      html("span.pawns", positions.map(pawn)),
    );
  }

  function centre(picture) {
    const row = (cells, seat) => [
      html("span.line" + when(seat === picture.mover, "acting"), player(seat)),
      ...cells,
    ];
    const [roller, dice] = picture.roll ?? [];
    return html(
      "div.centre",
      html(
        "div.line.apart",
        html("div", html("h2", picture.year), html("small", picture.turn)),
        weather(picture.weather),
      ),
      sheet(["Fund", ...picture.headings], picture.funds.map(row)),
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
    return html(`span.${kind}`, colour, flag_public && html("b", { title: "public" }, "!"));
  }

  function startups({ track, lots, lens }) {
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
    const owners = { kid: "Shares", standard: "Owners", pro: "Post-money, stakes (pro-rata)" }[
      lens
    ];
    const live = lots.filter((lot, at) => lot && track[at][0] === "startup");
    return html(
      "div.startups",
      sheet(["Startup", "Open", "Bonus", "Secret", "Flag", owners], live.map(row)),
    );
  }

  const shop = (name, lot) =>
    shopCard(
      name,
      lot.owner === null ? fact("For sale", lot.price) : player(lot.owner),
      fact("Profit", lot.profit),
      fact("Upgrades", lot.upgrades || null),
      fact("Loan", lot.loan),
      lot.owner !== null && fact("Sells for", lot.sells_for),
    );

  return (picture) => [
    html(
      "section.board",
      picture.track.map((each, at) => space(picture, each, at)),
      centre(picture),
    ),
    returns(picture.returns),
    startups(picture),
    key(
      picture.lens,
      "Bonus: all that adds to the next growth roll, except the secret.",
      "! marks a public flag.",
    ),
    html(
      "div.cards",
      picture.track.map(([kind, name], at) => kind === "shop" && shop(name, picture.lots[at])),
    ),
  ];
})();
