from manual import among_examples, run_commands


def test_the_commands_of_the_manual(tmp_path):
    run_commands("exploring.md", among_examples(tmp_path))
