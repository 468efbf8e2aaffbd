"""Ready-made `on_finished` tasks: an e-mail, and a signed webhook."""

from asyncq.extras import require

require("notify", "aiosmtplib", "httpx")

from asyncq.notify.mail import email  # noqa: E402
from asyncq.notify.notices import DeliveryFailed, summary  # noqa: E402
from asyncq.notify.webhooks import webhook  # noqa: E402

__all__ = ["DeliveryFailed", "email", "summary", "webhook"]
