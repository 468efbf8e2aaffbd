"""Each example runs as a newcomer would run it, and shows what it says that it shows.

A slow machine can only delay jobs, so times are bounded tightly from below and loosely from above.
"""

import re

import pytest

from tests.support.processes import ROOT, Processes


@pytest.fixture
def example(tmp_path, journal):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    # A user's own $ASYNCQ_URL must stay untouched too.
    with Processes(str(scratch / "own.db"), journal) as processes:
        warnings = "error,ignore:'typing.ByteString'"  # aiosmtpd imports that deprecated name
        processes.environment |= {"TMPDIR": str(scratch), "PYTHONWARNINGS": warnings}

        async def run(name, *arguments):
            script = str(ROOT / "examples" / f"{name}.py")
            output = await processes.python(script, *arguments, cwd=scratch).succeeds()
            assert list(scratch.iterdir()) == []
            return output

        yield run


def numbers(pattern, output):
    """For each match of `pattern`, the numbers at its # signs."""
    matches = re.finditer(pattern.replace("#", r" *([\d.]+)"), output)
    return [tuple(map(float, match.groups())) for match in matches]


async def test_ticker(example):
    output = await example("ticker")
    served = numbers("# s +served #", output)
    assert [request for _, request in served] == list(range(1, 11))
    first_offer = numbers("# s +offered #", output)[0][0]
    assert all(at - first_offer > request - 1.1 for at, request in served)


async def test_smoothing(example):
    [(_, crowd), (seconds, peak)] = numbers(
        "100 requests in # s, peak concurrency #", await example("smoothing")
    )
    assert crowd == 100 and peak < 50 and seconds >= 0.95


async def test_small_site(example):
    output = await example("small_site")
    steps = numbers("export +steps #-#", output)
    assert [n for a, b in steps for n in range(int(a), int(b) + 1)] == list(range(1, 201))
    assert re.search(r"export .*\n.* reindex .*\n(.*\n)*.* export ", output)
    [(saves, reindexes, rebuilds)] = numbers("# saves led to # runs of reindex and # of", output)
    assert saves > reindexes > rebuilds > 0
    edited = re.search(r"keep saving (.*)\.\n", output)[1]
    assert f"the last edit finds: {edited}\n" in output
    assert "The export is whole and in order." in output


async def test_small_site_leaves_a_given_folder_alone(example, tmp_path):
    (folder := tmp_path / "notes").mkdir()
    (folder / "a & b.txt").write_text("mine")
    output = await example("small_site", str(folder))
    assert "finds: a & b.txt\n" in output and "sitemap: 1\n" in output
    assert [file.read_text() for file in folder.iterdir()] == ["mine"]


async def test_two_processes(example):
    runs = (await example("two_processes")).strip().split("\n\n")
    assert [run.split()[1] for run in runs] == ["uvicorn", "asyncq"]
    for run in runs:
        [(saves, reindexes, rebuilds)] = numbers("# saves led to # runs of reindex and # of", run)
        assert saves > reindexes >= rebuilds > 0
        [(_, first), (_, second)] = numbers("Process # ran # jobs", run)
        assert first + second == 200 + reindexes + rebuilds  # none ran twice
        assert re.search(r"finds: \S+", run) and "The export is whole and in order." in run


async def test_newsletter(example):
    output = await example("newsletter")
    *domains, (mails, busiest) = numbers(r"# mails in +[\d.]+ s, # in the busiest second", output)
    assert mails == 1501 and busiest <= 252
    assert len(domains) == 4 and all(busiest <= 20 + 80 for _, busiest in domains)
    assert numbers("overtook # mails", output)[0][0] > 500
    assert "received 1501 mails for 1501 different people" in output


async def test_strict_api(example):
    output = await example("strict_api")
    [(share, refused)] = numbers(r"\(#% of the allowance\), # refused", output)
    assert 30 < share <= 100 and refused <= 15
    [(_, refused)] = numbers("Tightened to 10: # served, # refused", output)
    assert 1 <= refused <= 30  # workers that kept their pace would get about 80
    assert numbers("kept silent: # s", output)[1][0] > 0.5
    assert len(re.findall(r"\d+ \|.*\|", output)) > 1


async def test_tenants(example):
    output = await example("tenants", "1.5")
    before, after = numbers("Shares: acme #%, birch #%, cedar #%", output)
    assert before[0] > before[1] > before[2] > 0
    assert after[2] > after[1] and after[2] > 2 * before[2]
    [(used,)] = numbers("used #% of the quota", output)
    assert 30 < used <= 105
