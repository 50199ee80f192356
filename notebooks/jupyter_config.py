"""Settings for these notebooks: `jupyter lab --config=jupyter_config.py`."""


def keep_pictures(model, **_):
    """Save a live figure as its picture. Saved as a widget, it would reopen as an error."""
    if model["type"] == "notebook":
        for cell in model["content"]["cells"]:
            for output in cell.get("outputs", []):
                if "image/png" in output.get("data", {}):
                    output["data"].pop("application/vnd.jupyter.widget-view+json", None)


if "get_config" in globals():  # Jupyter is reading this file.
    c = globals()["get_config"]()
    c.FileContentsManager.pre_save_hook = keep_pictures
    c.ServerApp.ip = c.Voila.ip = "127.0.0.1"
    c.ServerApp.allow_root = True
    # An upload is one message, and Jupyter silently drops any over 10 MB.
    c.ServerApp.tornado_settings = c.Voila.tornado_settings = {"websocket_max_message_size": 2**30}
