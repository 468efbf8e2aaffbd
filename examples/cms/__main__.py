"""Start the site, and a mail server that prints what it receives: python -m examples.cms"""

import argparse
import os
import socket
from email.message import Message

import uvicorn
from aiosmtpd import handlers
from aiosmtpd.controller import Controller


class PrintMail(handlers.Message):
    def handle_message(self, message: Message) -> None:
        print(f"Mail to {message['To']}: {message['Subject']}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="An example site. Its data is in ./cms.db.")
    parser.add_argument("--port", type=int, default=8000)
    port = parser.parse_args().port
    with socket.create_server(("127.0.0.1", 0)) as probe:
        smtp_port = probe.getsockname()[1]
    os.environ["CMS_SMTP_PORT"] = str(smtp_port)
    mail_server = Controller(PrintMail(), hostname="127.0.0.1", port=smtp_port)
    mail_server.start()
    try:
        uvicorn.run("examples.cms.app:app", port=port, workers=2)
    finally:
        mail_server.stop()


if __name__ == "__main__":
    main()
