from manual import among_examples, run_commands


def test_the_commands_of_the_page_print_what_it_shows(tmp_path):
    run_commands("golden-data.md", among_examples(tmp_path))
