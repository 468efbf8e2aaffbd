"""The `asyncq` command. Its modules import the library late, so that `--help` is quick."""

from typing import Any

import click

from asyncq.cli.worker import worker
from asyncq.errors import AsyncqError


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except AsyncqError as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=_Group, commands=[worker])
@click.version_option(package_name="asyncq")
def main() -> None:
    """Run and look after an asyncq job queue."""
