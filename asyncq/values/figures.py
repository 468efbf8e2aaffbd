"""Numbers in the few characters that a table or a chart has room for."""


def span(seconds: float) -> str:
    """A duration, such as `40 ms` or `2.5 h`."""
    for unit, size, least in (("d", 86400, 2), ("h", 3600, 1.5), ("min", 60, 1.5), ("s", 1, 1)):
        if seconds >= size * least:
            return f"{amount(seconds / size)} {unit}"
    return f"{amount(seconds * 1000)} ms" if seconds else "0 s"


def amount(value: float) -> str:
    """Two digits, or all of those before the point."""
    return f"{value:,.0f}" if value >= 10 else f"{round(value, 3):.2g}"
