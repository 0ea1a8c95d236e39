"""Reads the page of a campaign, a datasheet or a fit."""

import json

DRAWN = "document.body.dataset.drawn && (window.Bokeh?.documents ?? []).every(each => each.is_idle)"
_SIDEWAYS = "[...document.querySelectorAll('.scroll')].some(e => e.scrollWidth > e.clientWidth + 1)"


def open_whole(browser, path):
    """Open a page, which must be whole on a phone, on a desk and on paper. Return the PDF."""
    for width in (390, 1280):
        browser.open(path.as_uri(), width)
        browser.wait_for(f"!document.scripts.length || {DRAWN}")
        assert (browser.errors, browser.cut_off(), browser.evaluate(_SIDEWAYS)) == ([], [], False)
    return browser.print_whole()


def rows_of(browser, selector):
    """Return the rows of the tables in an element, by their first cells."""
    found = f"document.querySelectorAll({json.dumps(selector + ' tr')})"
    rows = browser.evaluate(f"[...{found}].map(row => [...row.cells].map(c => c.textContent))")
    return {first: others for first, *others in rows}
