"""Running the `asyncq` command inside the test's process, which spares starting Python."""

import asyncio

from click.testing import CliRunner

from asyncq.cli import main


class CommandLine:
    def __init__(self, url):
        self.url = url

    async def run(self, *arguments, input=None):
        options = {"input": input, "env": {"ASYNCQ_URL": self.url}, "catch_exceptions": False}
        # With colour on, click passes escape codes through as it would to a terminal.
        words = list(map(str, arguments))
        return await asyncio.to_thread(CliRunner().invoke, main, words, color=True, **options)

    async def __call__(self, *arguments, input=None):
        """What a command that must succeed prints."""
        result = await self.run(*arguments, input=input)
        assert result.exit_code == 0, result.output
        return result.stdout

    async def error(self, *arguments, input=None):
        """The one line with which a command must fail."""
        result = await self.run(*arguments, input=input)
        assert result.exit_code != 0, result.output
        (line,) = result.stderr.splitlines()
        return line
