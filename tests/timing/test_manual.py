import pytest

from manual import among_examples, run_commands


@pytest.mark.parametrize("page", ["timing.md", "chips.md"])
def test_the_commands_of_the_page_print_what_it_shows(tmp_path, page):
    run_commands(page, among_examples(tmp_path))
