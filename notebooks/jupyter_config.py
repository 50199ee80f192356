"""Settings for these notebooks: `jupyter lab --config=jupyter_config.py`."""

import os
import sysconfig

c = globals()["get_config"]()
c.ServerApp.ip = "127.0.0.1"
c.ServerApp.allow_root = True
# Saving keeps the figures on the screen. Installing howsure turns this on too.
c.ServerApp.jpserver_extensions.update({"howsure._display.saving": True})
# An upload is one message, and Jupyter silently drops any over 10 MB.
c.ServerApp.tornado_settings.update({"websocket_max_message_size": 2**30})
# A terminal can run howsure from any folder. A login shell would forget where it is.
os.environ["PATH"] += os.pathsep + sysconfig.get_path("scripts")
c.ServerApp.terminado_settings = {"shell_command": [os.environ.get("SHELL") or "bash"]}
