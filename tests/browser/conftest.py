"""A real JupyterLab or Voilà on loopback, serving the notebooks to a real Chromium."""

import contextlib
import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[2]
expect.set_options(timeout=90_000)


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        path = os.environ.get("CHROMIUM") or shutil.which("chromium")
        assert path, "install chromium, or set CHROMIUM to its path"
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic"])


@pytest.fixture
def page(browser):
    context = browser.new_context(viewport={"width": 1366, "height": 900})
    context.set_default_timeout(90_000)
    page = context.new_page()
    yield page
    # The next test to open this notebook would otherwise get this kernel, and what it remembers.
    if "/lab/" in page.url:
        page.evaluate("window.jupyterapp?.serviceManager.sessions.shutdownAll().catch(() => {})")
    context.close()


@contextlib.contextmanager
def serving(home, folder, command):
    """Run a server's command, in which {port} is a free port, and give its address."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    places = {f"JUPYTER_{kind}_DIR": str(home / kind) for kind in ("CONFIG", "DATA", "RUNTIME")}
    places["XDG_CACHE_HOME"] = str(home / "cache")
    with (home / "log").open("w") as log:
        server = subprocess.Popen(
            [word.format(port=port) for word in command],
            cwd=folder,
            env=os.environ | places,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    try:
        for _ in range(900):
            assert server.poll() is None, (home / "log").read_text()
            with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}"
    finally:
        os.killpg(server.pid, signal.SIGTERM)
        server.wait(60)


@pytest.fixture(scope="session")
def copy(tmp_path_factory):
    """A copy of the notebooks, which JupyterLab may save over."""
    return shutil.copytree(ROOT / "notebooks", tmp_path_factory.mktemp("copy") / "notebooks")


@pytest.fixture(autouse=True)
def afresh(copy):
    """No test starts from what another did."""
    shutil.rmtree(copy / ".howsure", ignore_errors=True)


@pytest.fixture(scope="session")
def lab(tmp_path_factory, copy):
    """The address of a notebook in JupyterLab, given its name."""
    home, token = tmp_path_factory.mktemp("lab"), secrets.token_hex()
    settings = home / "CONFIG/lab/user-settings/@jupyterlab/notebook-extension"
    settings.mkdir(parents=True)
    (settings / "tracker.jupyterlab-settings").write_text(json.dumps({"windowingMode": "none"}))
    command = [
        *("env", f"PATH={os.defpath}"),  # as if nobody had activated the environment
        *(sys.executable, "-m", "jupyterlab", "--config=jupyter_config.py", "--port={port}"),
        *("--no-browser", "--expose-app-in-browser", f"--IdentityProvider.token={token}"),
        *("--LabApp.news_url=None", "--LabApp.extension_manager=readonly"),
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    with serving(home, copy, command) as address:
        yield (
            lambda name: (
                f"{address}/lab/workspaces/{secrets.token_hex(4)}/tree/{name}?token={token}"
            )
        )


@pytest.fixture(scope="session")
def meeting(tmp_path_factory, copy):
    """The address that `make present` serves."""
    command = ["make", "present", f"NOTEBOOKS={copy}", "ARGS=--port={port} --no-browser"]
    with serving(tmp_path_factory.mktemp("voila"), ROOT, command) as address:
        yield address
