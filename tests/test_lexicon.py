import pytest

from scenehop.language import lexicon


@pytest.mark.parametrize(
    ("one", "many"),
    [
        ("puppy", "puppies"),
        ("bus", "buses"),
        ("horse", "horses"),
        ("young man", "young men"),
        ("sheep", "sheep"),
        ("zorb", "zorbs"),
    ],
)
def test_singulars_and_plurals(one, many):
    assert (lexicon.singular(many), lexicon.singular(one), lexicon.plural(one)) == (one, one, many)


def test_a_label_is_a_kind_of_its_synonyms_and_broader_words_only():
    is_a = lexicon.names().is_a
    assert all(
        [is_a("Sofas", "couch"), is_a("puppy", "animals"), is_a("battered old racket", "racket"), is_a("tv", "telly")]
    )
    assert not any([is_a("dog", "puppy"), is_a("hot dog", "dog"), is_a("teddy bear", "animal"), is_a("man", "animal")])


def test_case_accents_and_a_full_stop_do_not_change_a_word():
    assert {lexicon.names().canonical(label) for label in ("Dog.", "ｄｏｇ", " DOGS ")} == {"dog"}
    assert lexicon.names().is_a("pin\u0303ata", "piñata")


def test_the_article_follows_the_sound():
    said = ["an umbrella", "a unicorn", "an hourglass", "a house", "the moon", "snow", "scissors"]
    assert [lexicon.with_article(phrase.split()[-1]) for phrase in said] == said


def test_a_phrase_splits_into_name_and_attributes():
    assert lexicon.split("big red cars") == ("car", ("big", "red"))
    assert lexicon.split("hot dogs") == ("hot dog", ())


@pytest.mark.parametrize("words", [lexicon.names(), lexicon.attributes(), lexicon.predicates()])
def test_every_broader_word_has_a_row_and_every_word_is_its_own(words):
    assert {parent for parents in words.parents.values() for parent in parents} <= words.parents.keys()
    assert [word for word in words.parents if words.canonical(word) != word] == []
