"""Ready-made `on_finished` tasks: an e-mail, and a signed webhook."""

from asyncq.values.extras import require

require("notify", "aiosmtplib", "httpx", "idna")

from asyncq.notify.mail import email  # noqa: E402
from asyncq.notify.notices import DeliveryFailed, DeliveryRefused, summary  # noqa: E402
from asyncq.notify.webhooks import webhook  # noqa: E402

__all__ = ["DeliveryFailed", "DeliveryRefused", "email", "summary", "webhook"]
