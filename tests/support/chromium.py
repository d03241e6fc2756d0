"""Locates and launches Chromium for the browser tests. Run as a script, it installs Chromium if none is found."""

import os
import platform
import shutil
import subprocess
import sys

# The tests use only loopback, so the browser's background network traffic is disabled.
OFFLINE_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]
# Animations and an emulated GPU only cost CPU time.
RENDERING_FLAGS = ["--force-prefers-reduced-motion", "--disable-gpu"]
APT_PACKAGES = ["chromium-headless-shell", "fonts-dejavu-core"]


def find_system_chromium():
    """Return the path of $CHROMIUM or of a system browser, or None, which selects Playwright's build."""
    names = [os.environ.get("CHROMIUM", ""), "chromium-headless-shell", "chromium", "google-chrome", "chromium-browser"]
    return next(filter(None, map(shutil.which, names)), None)


def launch_chromium(playwright):
    return playwright.chromium.launch(executable_path=find_system_chromium(), args=OFFLINE_FLAGS + RENDERING_FLAGS)


def _install_with_apt():
    if not shutil.which("apt-get") or os.geteuid() != 0 or platform.freedesktop_os_release()["ID"] != "debian":
        return False
    environment = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
    subprocess.run(["apt-get", "update", "-qq"], env=environment)
    command = ["apt-get", "install", "-qq", "-y", "--no-install-recommends", *APT_PACKAGES]
    return subprocess.run(command, env=environment).returncode == 0


def _install_with_playwright():
    return subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"]).returncode == 0


if __name__ == "__main__" and not (find_system_chromium() or _install_with_apt() or _install_with_playwright()):
    sys.exit("The tests need Chromium, and none could be installed. Install it, or set CHROMIUM to its path.")
