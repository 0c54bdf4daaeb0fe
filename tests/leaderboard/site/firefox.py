"""Headless Firefox, kept off the network. Playwright drives only its own patched build."""

import warnings
from contextlib import contextmanager

import pytest

from tests import needs

PREFERENCES = {
    # Marionette's own turn off updates, reports and suggestions. With these, no name is looked up.
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "app.normandy.enabled": False,
    "toolkit.telemetry.enabled": False,
    "toolkit.telemetry.unified": False,
    "toolkit.telemetry.server": "data:,",
    # These start processes, or draw what nobody sees.
    "dom.ipc.processPrelaunch.enabled": False,
    "browser.newtabpage.enabled": False,
    "browser.newtab.preload": False,
    "ui.prefersReducedMotion": 1,
    "ui.useOverlayScrollbars": 1,
}


@contextmanager
def firefox(folder):
    """A Marionette session. Its profile and log go in `folder`."""
    path = needs.program("firefox-esr", "firefox")
    with warnings.catch_warnings(), pytest.MonkeyPatch.context() as patch:
        warnings.simplefilter("ignore")  # Mozilla's libraries use what Python has deprecated.
        from marionette_driver.marionette import Marionette

        patch.setenv("HOME", str(folder))
        patch.setenv("MOZ_DISABLE_NONLOCAL_CONNECTIONS", "1")
        browser = Marionette(
            bin=path,
            app="fxdesktop",
            port=0,
            headless=True,
            prefs=PREFERENCES,
            workspace=str(folder),
            gecko_log=str(folder / "firefox.log"),
        )
        try:
            browser.start_session()
            browser.set_window_rect(width=1400, height=1100)
            yield browser
        finally:
            browser.cleanup()


def resize(browser, width, height):
    """The page, and not the window, which cannot be as narrow as a phone."""
    with browser.using_context("chrome"):
        browser.execute_script(
            """const [width, height] = [...arguments].map((each) => `${each}px`);
            Object.assign(gBrowser.selectedBrowser.style,
              {width, height, minWidth: width, maxWidth: width, maxHeight: height});""",
            [width, height],
        )


def complaints(browser):
    """The errors and refusals that pages from disk have put in the console."""
    with browser.using_context("chrome"):
        return browser.execute_script(
            """return Services.console.getMessageArray()
              .filter((each) => each instanceof Ci.nsIScriptError)
              .filter((each) => each.sourceName.startsWith("file:"))
              .map((each) => each.message);"""
        )
