import pytest

from optlearn.base.errors import InputError
from optlearn.base.text import as_text

TEXT = "größe;café\r\n1,5 €;naïve\r\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_usual_encodings_need_no_name(encoding):
    assert as_text(TEXT.encode(encoding), "") == TEXT


def test_any_other_encoding_can_be_named():
    assert as_text("вид,масса\n".encode("cp1251"), "", "cp1251") == "вид,масса\n"


def test_what_is_not_text_is_refused_with_the_caller_s_advice():
    with pytest.raises(InputError, match=r"not text.*unpack it"):
        as_text(b"\x1f\x8b\x08\x00\x00\x00\x81\x8d", "unpack it")
