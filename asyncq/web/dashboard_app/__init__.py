"""The dashboard. Its package has another name, so that `asyncq.web.dashboard` is the function."""
