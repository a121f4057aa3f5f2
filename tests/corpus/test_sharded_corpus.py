"""This test checks that the shards of the corpus merge into the result of one whole run."""

from folders import CORPUS


def test_the_shards_of_the_corpus_merge_into_its_whole_result(shell):
    paths = [CORPUS / "corpus/synced", CORPUS / "sync"]
    for name, more in (("whole.json", []), *((f"parts/{i}.json", ["--shard", f"{i}/7"]) for i in range(1, 8))):
        shell.run("run --no-data", *paths, "--json-file", name, *more)
    summary = shell.run("merge parts --json-file merged.json").stdout
    assert int(summary.split()[0]) > 500
    assert (shell / "merged.json").read_bytes() == (shell / "whole.json").read_bytes()
