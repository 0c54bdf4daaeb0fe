"""Headless Chromium, kept off the network."""

from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests import needs

_FEATURES = (
    # This list replaces Playwright's, of which these would use the network.
    *("MediaRouter", "OptimizationHints", "NetworkTimeServiceQuerying", "PreconnectToSearch"),
    *("AimEnabled", "LensOverlay", "HttpsUpgrades", "PaintHolding"),
    # These draw parts of the window that nobody sees, or start a process for each page.
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "PreloadTopChromeWebUI", "InitialWebUI"),
    *("RenderDocument", "BackForwardCache", "SpareRendererForSitePerProcess"),
)
FLAGS = [
    *("--disable-gpu", "--disable-software-rasterizer", "--in-process-gpu", "--no-zygote"),
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    f"--disable-features={','.join(_FEATURES)}",
]


@contextmanager
def chromium():
    path = needs.program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=FLAGS)
        yield browser
        browser.close()
