"""A worker's log lines: shown once, whatever the application has set up."""

import logging

_FORMAT = "%(asctime)s %(levelname)s %(name)s[%(process)d]: %(message)s"


def show_logs() -> None:
    log = logging.getLogger("asyncq")
    log.disabled = False  # `dictConfig` disables all loggers that it does not name
    fallback = logging.StreamHandler()
    fallback.setFormatter(logging.Formatter(_FORMAT))
    fallback.addFilter(lambda record: _handlers_of(record) == [fallback])
    if not logging.root.handlers:
        logging.basicConfig(level=logging.INFO, handlers=[fallback])
    if not log.propagate:
        log.addHandler(fallback)
    if log.level == logging.NOTSET:
        log.setLevel(min(logging.INFO, log.getEffectiveLevel()))


def _handlers_of(record: logging.LogRecord) -> list[logging.Handler]:
    """Those that will write it."""
    found: list[logging.Handler] = []
    logger: logging.Logger | None = logging.getLogger(record.name)
    while logger:
        found += [h for h in logger.handlers if record.levelno >= h.level]
        logger = logger.parent if logger.propagate else None
    return [handler for handler in found if not isinstance(handler, logging.NullHandler)]
