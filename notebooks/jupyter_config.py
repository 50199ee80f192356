"""Settings for these notebooks: `jupyter lab --config=jupyter_config.py`."""

import os
import sysconfig

c = globals()["get_config"]()
c.ServerApp.ip = "127.0.0.1"
c.ServerApp.allow_root = True
# Saving keeps the figures on the screen, and large uploads arrive. Installing turns this on too.
c.ServerApp.jpserver_extensions.update({"howsure._display.saving": True})
# A terminal can run howsure from any folder. A login shell would forget where it is.
os.environ["PATH"] += os.pathsep + sysconfig.get_path("scripts")
c.ServerApp.terminado_settings = {"shell_command": [os.environ.get("SHELL") or "bash"]}
