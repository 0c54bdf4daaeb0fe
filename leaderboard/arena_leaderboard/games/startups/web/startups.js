// Draws the pictures of Startups that __init__.py makes.
"use strict";

(() => {
  const { html, icon, described, when, player, place, signed, sheet } = Arena;

  // What each company sells: beer, games, software, coffee, power and trips to Mars.
  const EMBLEMS = {
    giraffe:
      "M6 8h10v12H6zM16 11h3v6h-3M6 8a2.5 2.5 0 0 1 2.5-4 3 3 0 0 1 5 0A2.5 2.5 0 0 1 16 8M9.5 12v5M12.5 12v5",
    bowwow:
      "M7 7h10a5 5 0 0 1 5 5v3a3 3 0 0 1-5.5 1.5L15.5 15h-7l-1 1.5A3 3 0 0 1 2 15v-3a5 5 0 0 1 5-5zM7.5 9.5v3M6 11h3M15.5 10.5h.01M18 12h.01",
    flamingo: "M7 7l-5 5 5 5M17 7l5 5-5 5M14 4l-4 16",
    octo: "M4 10h13v4a6 6 0 0 1-6 6h-1a6 6 0 0 1-6-6zM17 11h1.5a2.5 2.5 0 0 1 0 5H17M8 3v3.5M13 3v3.5",
    hippo: "M14 2L5 14h6l-1 8 9-12h-6z",
    elephant:
      "M12 2c4 3 5 9 3 15H9C7 11 8 5 12 2zM8.3 12L5 16v3l4-2M15.7 12l3.3 4v3l-4-2M12 20v2M12 9h.01",
  };
  const STAR = "M12 3l2.7 5.9 6.3.7-4.7 4.3 1.3 6.3-5.6-3.2-5.6 3.2 1.3-6.3L3 9.6l6.3-.7z";

  const titled = (company) => company[0].toUpperCase() + company.slice(1);
  const emblem = (company) => icon(EMBLEMS[company]);
  const coin = (text = "") => html("span.coin", text);
  const chip = () => html("span.chip", described("anti-monopoly chip"), icon(STAR));

  const smallCard = (company, fresh) =>
    company
      ? html(
          `span.card.small.${company}` + when(fresh, "fresh"),
          described(titled(company)),
          emblem(company),
        )
      : html("span.card.small.back" + when(fresh, "fresh"), described("a hidden card"));

  const marketCard = ([company, coins, closed], fresh) =>
    html(
      `div.card.${company}` + when(closed, "closed") + when(fresh, "fresh"),
      emblem(company),
      html("b", titled(company)),
      closed && html("span.bar", { title: "Closed to the holder of its chip" }, "closed"),
      coins > 0 && html("span.coin.pile", described(`${coins} in coins`), coins),
    );

  function middle(picture) {
    const { market, last, rounds } = picture;
    const fresh = (slot) => last?.[0] === "discard" && slot === market.length - 1;
    return html(
      "section.felt",
      html(
        "div.status",
        html("b", `Round ${picture.round}`, rounds > 1 && ` of ${rounds}`),
        picture.to_act !== null &&
          html("span.line", player(picture.to_act), html("span", picture.task)),
        html(
          "span.removed",
          "Out",
          picture.removed.map((company) => smallCard(company)),
        ),
      ),
      html(
        "div.market",
        html("div.card.back.deck", html("strong", picture.deck), html("b", "Deck")),
        market.map((card, slot) => marketCard(card, fresh(slot))),
        !market.length && html("span.vacant", "The market is empty"),
      ),
    );
  }

  function holding(picture, seat, company) {
    const count = picture.shares[seat][company];
    const [kind, mover, moved] = picture.last ?? [];
    const fresh = kind === "invest" && mover === seat && moved === company;
    if (!count) return html("span.holding.none");
    return html(
      `span.holding.${company}` + when(fresh, "fresh"),
      { title: titled(company), "--under": Math.min(count - 1, 3) },
      emblem(company),
      html("span.unseen", titled(company)),
      count,
      picture.chips[company] === seat && chip(),
    );
  }

  function seatRow(picture, seat) {
    const hand = picture.hands[seat];
    const [kind, mover, moved] = picture.last ?? [];
    const fresh = mover === seat && ["draw", "take"].includes(kind) ? hand.lastIndexOf(moved) : -1;
    return html(
      "div.seat" + when(seat === picture.to_act, "acting"),
      html(
        "div.name",
        player(seat),
        picture.rounds > 1 && html("small", "Series ", signed(picture.totals[seat])),
      ),
      html("span.purse", coin(), html("span.unseen", "Coins"), picture.coins[seat]),
      html(
        "div.holdings",
        picture.companies.map(([company]) => holding(picture, seat, company)),
      ),
      html(
        "div.hand",
        hand.map((company, at) => smallCard(company, at === fresh)),
      ),
    );
  }

  function table(picture) {
    const heading = ([company, size]) =>
      html(
        `span.company.${company}`,
        html("b", titled(company)),
        html("span.line", { title: `${size} cards in the game` }, emblem(company), `×${size}`),
      );
    return [
      middle(picture),
      html(
        "section.panel.seats",
        html(
          "div.seat.headings",
          html("span.name", "Seat"),
          html("span.purse", "Coins"),
          html("div.holdings", picture.companies.map(heading)),
          html("span.hand", "Hand"),
        ),
        picture.coins.map((_, seat) => seatRow(picture, seat)),
      ),
      html(
        "p.note.line",
        chip(),
        "The anti-monopoly chip: its holder cannot take that company from the market.",
      ),
    ];
  }

  function payments({ company, most, leaders, payers, gain }) {
    const excuse = ["Nobody holds it.", "The only holder, so nobody pays."][leaders.length];
    return html(
      `section.panel.payments.${company}`,
      html("h3.line", emblem(company), titled(company), gain > 0 && html("span.gain", `+${gain}`)),
      leaders.map((seat) =>
        html("div.line.apart", player(seat), html("span.soft", `holds ${most}`)),
      ),
      payers.map(([seat, shares]) =>
        html(
          "div.line.apart.payer",
          player(seat),
          html(
            "span.paid",
            Array.from({ length: shares }, () => coin()),
            html("span", `pays ${shares}`),
          ),
        ),
      ),
      !payers.length && html("small", excuse ?? "A tie, so nobody pays."),
    );
  }

  const ranked = (seat, row) => html("span.line", place(row + 1), player(seat));

  function scene({ round, companies, accounts }) {
    return [
      html("h2", `Round ${round} is settled`),
      html("div.settlement", companies.map(payments)),
      sheet(
        ["Seat", "Coins", "Won", "Paid", "Points", "Award"],
        accounts.map((account, row) => [
          ranked(account.seat, row),
          account.coins,
          signed(account.won),
          signed(account.paid),
          html("b", account.points),
          signed(account.award),
        ]),
      ),
    ];
  }

  function report({ rows }) {
    const rounds = rows[0].places.map((_, round) => `Rd ${round + 1}`);
    return [
      html("h2", "At the table"),
      sheet(
        ["Seat", ...rounds, "Total"],
        rows.map(({ seat, places, awards, total }, row) => [
          ranked(seat, row),
          ...places.map((rank, round) => [place(rank), html("small", signed(awards[round]))]),
          html("b", signed(total)),
        ]),
      ),
    ];
  }

  Arena.game = { table, scene, report };
})();
