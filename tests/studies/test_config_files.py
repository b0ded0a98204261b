"""Configs as editors save them, and as they come when pasted from a page."""

import pytest
from support import write

from workbench import InputError
from workbench.commands.inputs.catalogue import read_config

TEXT = 'sizes = [5]\n[model]\nfamily = "gaussian"\n'


@pytest.mark.parametrize(
    "text", ["\ufeff" + TEXT, TEXT.replace("\n", "\r\n"), TEXT.replace("\n", "\r"), TEXT.strip()]
)
def test_any_editors_file_reads_the_same(text):
    assert read_config(write("a.toml", text)) == {"sizes": [5], "model": {"family": "gaussian"}}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"```toml\n{TEXT}```\n", "Remove the lines of ```"),
        (TEXT.replace("= [", "=\u00a0["), "line 1.*no-break space"),
        (TEXT.replace('"g', "\u201cg"), "line 3.*left double quotation mark"),
        (TEXT.replace("5", "\u22125"), "minus sign"),
        (TEXT.replace('"', ""), "That line is: family = gaussian"),
        ("sizes = [5", "not valid TOML"),
        ("", "holds no settings"),
    ],
)
def test_a_refusal_names_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        read_config(write("a.toml", text))
