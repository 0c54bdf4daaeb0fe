"""Whether a finger can hit what a page offers."""

# A checkbox is as large as its label. A link that wraps is judged by its first line.
_SMALL = """() => {
  const found = new Set(), scrolled = [scrollX, scrollY];
  const offered = "a[href]:not(.skip), button, select, input, summary, #log li:not(.chapter)";
  for (const each of document.querySelectorAll(offered)) {
    const target = each.matches("[type=checkbox], [type=radio]") ? each.closest("label") : each;
    if (!target.checkVisibility({visibilityProperty: true})) continue;
    target.scrollIntoView({block: "center", inline: "center"});
    const box = target.getClientRects()[0], isTerm = target.matches(".term");
    const isFree = (step) => {
      const top = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2 + step);
      return [target, null].includes(top?.closest(offered) ?? null) || target.contains(top);
    };
    const name = `${target.localName} ${target.id || target.textContent.trim().slice(0, 30)}`;
    if (box.height < (isTerm ? 23.5 : 43.5)) found.add(`${name}: ${box.height} px`);
    else if (!(isTerm ? [0] : [-10, 0, 10]).every(isFree)) found.add(`${name}: under another`);
  }
  scrollTo(...scrolled);
  return [...found];
}"""


def small_targets(page):
    """Links and controls below 44 px, words with a meaning below 24, and what another covers."""
    return page.evaluate(_SMALL)
