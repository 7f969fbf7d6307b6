"""Chromium, without a window."""

import subprocess
import tempfile


def show(page, *options):
    with tempfile.TemporaryDirectory() as profile:
        # Chromium's sandbox refuses to run as root, and the page is our own.
        browser = ["chromium", "--headless", "--no-sandbox", "--disable-background-networking", "--hide-scrollbars"]
        subprocess.run(
            [*browser, f"--user-data-dir={profile}", *options, page.as_uri()], check=True, capture_output=True
        )
