import os
from pathlib import Path

from shell import Shell


def test_the_shards_of_the_corpus_merge_into_its_whole_result(tmp_path):
    shell = Shell(tmp_path)
    corpus = Path(os.environ["PTOSIM_CORPUS_DIR"])
    paths = [str(corpus / "corpus/synced"), str(corpus / "sync")]
    for name, more in (("whole.json", []), *((f"parts/{i}.json", ["--shard", f"{i}/7"]) for i in range(1, 8))):
        shell.start(os.environ["PTOSIM"], "run", "--no-data", *paths, "--json-file", name, *more)
    summary = shell.start(os.environ["PTOSIM"], "merge", "parts", "--json-file", "merged.json").stdout
    assert int(summary.split()[0]) > 500
    assert (shell / "merged.json").read_bytes() == (shell / "whole.json").read_bytes()
