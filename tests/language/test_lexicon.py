from collections import Counter

import pytest

from scenehop.assets import read_table
from scenehop.graph import Graph, Object
from scenehop.language import equivalents, lexicon
from scenehop.language.spelling import respell
from scenehop.language.tables import DERIVED, VOCABULARY, listed
from scenehop.language.verbs import gerund
from scenehop.language.words import is_verb


@pytest.mark.parametrize(
    ("one", "many"),
    [
        ("puppy", "puppies"),
        ("bus", "buses"),
        ("horse", "horses"),
        ("young man", "young men"),
        ("sheep", "sheep"),
        ("snowman", "snowmen"),
        ("potato", "potatoes"),
        ("lens", "lenses"),
        ("human", "humans"),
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
    assert lexicon.split("fog or snow") == ("fog or snow", ())


@pytest.mark.parametrize("words", [lexicon.names(), lexicon.attributes(), lexicon.predicates()])
def test_every_broader_word_has_a_row_and_every_word_is_its_own(words):
    assert {parent for parents in words.parents.values() for parent in parents} <= words.parents.keys()
    assert [word for word in words.parents if words.canonical(word) != word] == []


@pytest.mark.parametrize(
    ("category", "members", "others"),
    [
        ("animals", "chicken, wombat, weasel, gecko, mole, cod, mantis", "mouse, toy horse, fried chicken, butcher"),
        ("pet", "rottweiler, hamster", "lynx"),
        ("bird", "kestrel, canary, chicken", "rubber duck"),
        ("vehicle", "catamaran, rickshaw, helicopter", "toy train, racket"),
        ("food", "chicken, quiche, kumquat, okra, salmon", "hen, cider"),
        ("drink", "cider, whisky", "wine glass"),
        ("footwear", "loafer, moccasin, wellies", "sock"),
        ("instrument", "mandolin, bassoon, tuba", "chisel"),
        ("tool", "chisel, trowel", "mandolin"),
        ("plant", "peony, oak, acacia", "factory"),
        ("person", "butcher, schoolboy, bridesmaid", "weasel, scarecrow"),
        ("child", "schoolboy, toddler", "butcher"),
    ],
)
def test_a_category_holds_rare_names_by_the_senses_that_a_picture_shows(category, members, others):
    assert [name for name in members.split(", ") if not lexicon.is_a(name, category)] == []
    assert [name for name in others.split(", ") if lexicon.is_a(name, category)] == []


@pytest.mark.parametrize(
    ("label", "meant", "not_meant"),
    [
        ("car_(automobile)", "car", "truck"),
        ("tv/monitor", "television, monitor", "laptop"),
        ("wall-other-merged", "wall", "other"),
        ("floor-wood", "floor", "wood"),
        ("dog.n.01", "dog, animal", "person"),
        ("mouse.n.04", "computer mouse", "animal"),
        ("mouse_(computer_equipment)", "mouse, electronics", "animal"),
        ("bat_(animal)", "bat, animal", "baseball bat"),
        ("Baseball_bat", "bat", "animal"),
        ("chicken_(animal)", "bird", "food"),
        ("fish_(food)", "fish, food", "animal"),
        ("bus, autobus, coach", "bus", "person"),
        ("human.pedestrian.adult", "pedestrian, adult", "child"),
        ("puffer [fish]", "fish", "clothing"),
        ("/b/beach", "beach", "b"),
        ("n02084071-dog", "dog", "cat"),
        ("car_1", "car", "truck"),
        ("no-helmet", "no helmet", "helmet"),
        ("diningtable", "table", "food"),
        ("object--vehicle--car", "car", "object"),
    ],
)
def test_class_names_are_read_as_data_sets_write_them(label, meant, not_meant):
    assert all(lexicon.is_a(label, name) for name in meant.split(", "))
    assert not lexicon.is_a(label, not_meant)


@pytest.mark.parametrize("label", ["", " ", "()", "a ( )", ",", "--", "/", "-other", ".n.01", "toy", "s", "of"])
def test_any_label_is_a_kind_of_itself(label):
    assert lexicon.is_a(label, label)


def test_a_mouse_is_told_by_the_things_around_it():
    def animals(*names):
        return lexicon.how_many(Graph(tuple(Object(n, name) for n, name in enumerate(names))), "animal")

    assert (animals("mouse", "cheese"), animals("mouse", "keyboard")) == (1, 0)


@pytest.mark.parametrize(
    "pair", ["vermilion red", "crimson red", "colossal big", "asleep sleeping", "mahogany wood", "sprinting running"]
)
def test_attributes_meet_by_meaning(pair):
    assert lexicon.attributes().is_a(*pair.split())


def test_weather_and_time_meet_as_names_and_as_adjectives():
    things = {"rainy": "rain", "misty": "fog", "daylight": "day", "wintry": "winter", "red": "", "dog": ""}
    assert {word: lexicon.thing_of(word) for word in things} == things
    assert lexicon.is_a("sun", "sunny") and lexicon.is_a("drizzle", "rainy day")
    assert lexicon.attributes().is_a("foggy", "mist")
    kinds = {"sun": "weather", "rainy": "weather", "dusk": "time of day", "fall": "season", "beach": "place"}
    assert {word: lexicon.setting_kind(word) for word in kinds} == kinds
    assert not any(map(lexicon.setting_kind, ["dog", "outdoors", "party", "cloud"]))


def test_every_way_to_give_a_limit_comes_to_one_form():
    assert {lexicon.quantity(each) for each in ("at least three", "3 or more", "more than 2", "3+")} == {"at least 3"}
    assert [lexicon.quantity(each) for each in ("x4", "4x", "× 4", "4x4")] == ["4", "4", "4", None]
    assert {lexicon.quantity(each) for each in ("At most 2", "up to two", "fewer than three")} == {"at most 2"}
    assert not any(map(lexicon.quantity, ["someone", "2 legged", "1000", "at least", "#"]))


def test_counts_read_as_english():
    counts = [("sun", 0), ("sun", 2), ("potato", 2), ("furniture", 2), ("dogs", 1), ("slice of pizza", 3)]
    assert [lexicon.with_count(*each) for each in counts] == [
        "no sun", "2 suns", "2 potatoes", "2 pieces of furniture", "1 dog", "3 slices of pizza",
    ]  # fmt: skip


def test_slips_are_mended_to_given_words_but_real_words_are_not():
    assert [respell(word, among=["elephant", "back", "shiny"]) for word in ("elefant", "black", "unshiny")] == [
        "elephant", "black", "unshiny",
    ]  # fmt: skip


@pytest.mark.parametrize("words", [lexicon.names(), lexicon.attributes(), lexicon.predicates()])
def test_the_derived_tables_fit_the_common_ones(words):
    rare = words._table.rare
    assert not rare.keys() & words.main.keys()
    assert all(each in words._table for meaning in rare.values() for each in meaning.lstrip("=").split(", "))
    assert all(words.senses(word) for word in rare)  # none is its own ancestor


def test_a_rare_name_that_anchors_a_category_is_a_kind_of_it_and_no_synonym():
    assert lexicon.is_a("echinoderm", "sea animal") and not lexicon.is_a("shark", "echinoderm")


def test_class_names_are_inflected_in_plain_words():
    labels = ["teddy_bear", "car_(automobile)", "tree-merged", "bus, autobus", "t-shirt", "black/white dog"]
    assert [*map(lexicon.plural, labels)] == ["teddy bears", "cars", "trees", "buses", "t-shirts", "black/white dogs"]


@pytest.mark.parametrize("name", ["names", "attributes", "relations"])
def test_no_wording_stands_in_two_rows(name):
    words = [word for row in read_table(VOCABULARY / f"{name}.tsv") for word in (row[0], *listed("".join(row[1:2])))]
    assert [word for word, rows in Counter(words).items() if rows > 1] == []


def test_idioms_and_phrasal_verbs_are_the_plain_word_in_any_form():
    plain = {"takes a nap": "sleeping", "go for a stroll": "walking", "over the moon": "happy", "ablaze": "burning"}
    assert {each: lexicon.attributes().canonical(each) for each in plain} == plain
    assert lexicon.predicates().canonical("munches on") == "eating"


def test_a_verb_and_its_preposition_are_reworded_apart():
    plain = {
        "napping on": "sleeping on",
        "dozes off beneath": "sleeping under",
        "strolling alongside": "walking next to",
        "trotting through": "running through",
        "juggling on": "juggling on",
    }
    assert {each: lexicon.predicates().canonical(each) for each in plain} == plain


def test_a_time_on_the_clock_stands_for_its_time_of_day():
    times = {"7pm": "evening", "7:30 p.m.": "evening", "12 am": "night", "12pm": "day", "8 AM": "morning", "13pm": ""}
    assert {time: lexicon.thing_of(time) for time in times} == times


def test_phrases_stand_for_times_and_weather():
    things = {"after dark": "night", "first light": "sunrise", "bucketing down": "rain", "wet": "", "corner": ""}
    assert {word: lexicon.thing_of(word) for word in things} == things
    assert lexicon.is_a("night", "after dark") and lexicon.is_a("rain", "wet weather")


def test_a_noun_stands_for_an_attribute_unless_it_is_a_thing_of_its_own():
    meant = {"rust": "rusty", "Stripes": "striped", "a frown": "frowning", "jog": "jogging", "giggles": "laughing"}
    meant |= dict.fromkeys(["hat", "fish", "drink", "wave", "snow", "a play", "tear", ""], "")
    assert {noun: lexicon.attribute_of(noun) for noun in meant} == meant


def test_every_noun_stands_for_a_main_attribute():
    rows = [row for folder in (VOCABULARY, DERIVED) for row in read_table(folder / "noun-attributes.tsv")]
    assert {attribute for attribute, _ in rows} - lexicon.attributes().parents.keys() == {"-"}


def test_a_plural_that_names_another_thing_is_left_to_it():
    assert [*map(lexicon.singular, ["cola", "vases", "syringes", "horseshoes", "firemen"])] == [
        "cola", "vase", "syringe", "horseshoe", "fireman",
    ]  # fmt: skip


def test_a_verb_has_its_ing_form_from_any_tense():
    forms = {
        "threw": "throwing", "caught": "catching", "stood behind": "standing behind", "climbed": "climbing",
        "carried": "carrying", "tied": "tying", "skied": "skiing", "hopped": "hopping", "chased": "chasing",
        "feed": "feeding", "shed": "shedding", "sits on": "sitting on",
    }  # fmt: skip
    assert {each: gerund(each) for each in forms} == forms


def meets(words, label, wished):
    return words.is_a(label, wished) or words.canonical(label) in words.rewordings(words.canonical(wished))


@pytest.mark.parametrize(
    ("label", "met", "not_met"),
    [
        ("large", "very big, really huge, biggish, giant-sized", "not big"),
        ("muddy", "muddier, mud-caked, coated with mud, dirty", "rusty"),
        ("gray", "grey-coloured, greyer, grey in colour, dusty grey", "gray and white"),
        ("brown", "coffee-coloured, chocolate coloured", "coffee"),
        ("wooden", "made from wood, made out of timber", "made from steel"),
        ("happy", "looking cheerful, happy-looking", "not happy, looking"),
        ("walking", "strolled, wandering about, ambling along slowly", "walking backwards"),
        ("red and white", "red, white", "blue"),
        ("not happy", "not happy", "happy"),
        ("playing frisbee", "playing", "playing chess"),
        ("flying off", "flying", "off"),
        ("chewed", "bitten", "eating"),
        ("crouching", "ducked", "ducks"),
    ],
)
def test_an_attribute_is_read_by_the_plain_word_in_it(label, met, not_met):
    assert [each for each in met.split(", ") if not meets(lexicon.attributes(), label, each)] == []
    assert [each for each in not_met.split(", ") if meets(lexicon.attributes(), label, each)] == []


@pytest.mark.parametrize(
    ("label", "met", "not_met"),
    [
        ("looking at", "stared at, is watching, staring intently at, looking right at", "watched by"),
        ("kneeling beside", "knelt next to, next to", "sitting next to"),
        ("behind", "located behind, lying behind, just behind", "dancing behind"),
        ("watched by", "watched by", "next to"),
        ("docked by", "next to", "behind"),
    ],
)
def test_a_predicate_is_read_in_any_tense_and_without_its_adverbs(label, met, not_met):
    assert [each for each in met.split(", ") if not meets(lexicon.predicates(), label, each)] == []
    assert not meets(lexicon.predicates(), label, not_met)


def test_by_names_the_doer_only_after_a_verb_that_takes_an_object():
    active = {"eaten by": "eating", "being fed by": "feeding", "hit by": "hitting", "stopped by": "", "flew by": ""}
    assert {each: lexicon.predicates().active(each) for each in active} == active


def test_mutual_relations_hold_in_either_direction():
    words = lexicon.predicates()
    labels = ["hugging", "kissing", "chatting with", "wrestling", "beside", "arguing with", "chasing", "feeding"]
    mutual = [each for each in labels if words.canonical(each) in words.converses(words.senses(each))]
    assert mutual == labels[:-2]


@pytest.mark.parametrize(
    ("name", "members", "others"),
    [
        ("public transit", "school bus, tram, subway", "car"),
        ("creepy crawlies", "tarantula, ladybird, snail", "sparrow"),
        ("kitchen appliances", "fridge, toaster oven", "washing machine"),
        ("glasses", "specs, pair of sunglasses", "wine glasses"),
        ("cup", "cup of tea", "slice of cake"),
        ("horse", "gee gee", "statue of a horse, rocking horse"),
        ("armchair", "arm chair", "arm"),
        ("greenhouse", "glasshouse", "green house"),
    ],
)
def test_a_name_is_met_by_its_members_and_wordings(name, members, others):
    assert [each for each in members.split(", ") if not lexicon.is_a(each, name)] == []
    assert [each for each in others.split(", ") if lexicon.is_a(each, name)] == []


def test_a_class_is_counted_but_is_no_broader_word():
    assert lexicon.how_many(Graph((Object(0, "bus"), Object(1, "tram"), Object(2, "car"))), "public transport") == 2
    assert "public transport" not in lexicon.names().senses("bus")  # the photo parser's version depends on those


def test_the_side_tables_use_main_words():
    tables = {name: read_table(VOCABULARY / f"{name}.tsv") for name in ("classes", "definitions", "features")}
    names = [each for row in (*tables["classes"], *tables["definitions"]) for each in (row[0], *listed(row[-1]))]
    names += [row[1] for row in tables["features"]]
    attributes = [each for row in tables["definitions"] for each in listed(row[1])]
    attributes += [row[0] for row in tables["features"]]
    assert [each for each in names if lexicon.names()._table.main_word(each) != each] == []
    assert [each for each in attributes if each not in lexicon.attributes().parents] == []


def test_a_name_may_be_a_plainer_one_with_attributes():
    assert [*map(equivalents.definition, ["pensioners", "boulder", "dog"])] == [
        ("person", ("old",)), ("rock", ("large",)), None,
    ]  # fmt: skip


def test_an_attribute_may_mean_having_a_thing():
    assert [*map(equivalents.feature_of, ["beardy", "moustached", "red"])] == ["beard", "mustache", ""]
    assert [*map(equivalents.attribute_with, ["goatee", "specs", "ball"])] == ["bearded", "bespectacled", ""]


def test_a_noun_or_a_bare_verb_before_a_name_stays_in_it():
    assert [lexicon.split(each)[1] for each in ("salmon roll", "crash mat", "blonde woman")] == [(), (), ("blonde",)]


def test_a_past_form_is_not_taken_for_a_verb_to_put_in_ing():
    assert [*map(is_verb, ["covers", "covered", "held"])] == [True, False, False]
