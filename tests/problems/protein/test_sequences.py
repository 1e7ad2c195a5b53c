import pytest

import optlearn
from optlearn.base.errors import InputError
from optlearn.problems.protein.fasta import MAX_RECORDS, doubts_about, read_sequences

FASTA = ">one chain\nMKVLAGDE\n>two\nABBAB\n"


@pytest.mark.parametrize(
    ("typed", "chain"),
    [
        ("f13", "ABBABBABABBAB"),
        ("1bxp", "ABBBBBBABBBAB"),
        ("abBa", "ABBA"),
        ("uoCK", "ABAB"),
        ("ivlpcmag DEFHKNQRSTWY*", "A" * 8 + "B" * 12),
    ],
)
def test_every_way_to_name_a_chain(typed, chain):
    assert optlearn.problem("protein", sequence=typed).describe()["chain"] == chain


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("ABBXA", "'X' at position 4"),
        ("MKBV", "ambiguous letter 'B' at position 3"),
        ("AB", "at least 3"),
        ("A" * 2001, "at most 2,000"),
        ("1BXQ", "Did you mean"),
    ],
    ids=lambda text: text[:12],
)
def test_a_bad_sequence_is_explained(typed, message):
    with pytest.raises(InputError, match=message):
        optlearn.problem("protein", sequence=typed)


def test_a_published_energy_is_matched_by_the_chain():
    facts = optlearn.problem("protein", sequence="ABBABBABABBAB").describe()
    assert facts["lowest_published"] == -3.2941


def read(tmp_path, content):
    (path := tmp_path / "chains.fa").write_bytes(content)
    return read_sequences([str(path)])


@pytest.mark.parametrize(
    "content",
    [
        FASTA.encode(),
        FASTA.replace("\n", "\r\n").encode("utf-8-sig"),
        FASTA.encode("utf-16"),
        b"; saved today\n\n> one  chain\nmkvl\n agde*\n\n>two\nABB\nAB",
    ],
)
def test_fasta_as_people_save_it(tmp_path, content):
    assert read(tmp_path, content) == [("one chain", "MKVLAGDE"), ("two", "ABBAB")]


def test_ambiguous_letters_follow_the_rule_with_a_warning(tmp_path):
    records = read(tmp_path, b">seleno\nMKUO\n>capped\nxMKbzj*\n>ab\nABBA\n>named\n1BXP")
    chains = [optlearn.problem("protein", sequence=each.sequence).chain for each in records[:3]]
    assert chains == ["ABAB", "BABBBA", "ABBA"]
    [doubt] = doubts_about(records)
    assert "'capped' has ambiguous letters (B, Z, J, X)" in doubt


def test_all_bad_records_are_named(tmp_path):
    (path := tmp_path / "chains.fa").write_text(">gap\nMK-L\n>good\nMKL\n>typo\nABBXA\n")
    with pytest.raises(InputError) as refusal:
        read_sequences([str(path), "MK"])
    gap, typo, short = str(refusal.value).splitlines()
    assert ("'gap'" in gap, "'typo'" in typo, "'MK'" in short) == (True, True, True)


def test_records_with_one_header_are_told_apart(tmp_path):
    names = [record.name for record in read(tmp_path, b">a\nAAA\n>a\nBBB")]
    assert names == ["a (record 1)", "a (record 2)"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (FASTA + ">third\nMKZ?V", r"line 5, record 'third': unknown letter '\?'"),
        (FASTA + ">empty\n", "record 'empty': .*at least 3"),
        ("My chains\n" + FASTA, "text above this"),
        ("\n", "no sequence"),
        (">a\nAAA\n" * (MAX_RECORDS + 1), "5,000 records"),
    ],
    ids=lambda text: text[-12:],
)
def test_a_bad_file_is_explained(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content.encode())
