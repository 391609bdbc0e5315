import shutil
from collections import Counter
from itertools import pairwise
from unittest.mock import Mock

import pytest
from studies import Person, change, every_byte, start

from scenehop import Gallery, Graph, Object, ScenehopError
from scenehop.app.study.assignment import latin_square, orders
from scenehop.app.study.design import read_design
from scenehop.app.study.frozen import claimed, freeze
from scenehop.app.study.page import Page
from scenehop.app.study.tasks import choose_pictures, draw_tasks, likeness
from scenehop.cli import main


@pytest.fixture
def default(tmp_path):
    assert main(["study", "init", str(tmp_path / "default")]) == 0
    return tmp_path / "default"


def rewrite(folder, how):
    (folder / "study.toml").write_bytes(how((folder / "study.toml").read_text("utf-8")))


def test_init_writes_a_design_and_a_data_sheet_and_overwrites_neither(default, tmp_path):
    design = read_design(default)
    assert [each.kind for each in design.conditions] == ["full", "hidden", "embedding"]
    assert (design.pictures.gallery, design.pictures.count) == ("sketches", 1000)
    sheet = (default / "data-sheet.md").read_text("utf-8")
    assert design.texts.consent in sheet
    assert "PROLIFIC_PID" in sheet
    assert design.recruiting.completion_code not in sheet
    assert main(["study", "init", str(default)]) == 1
    assert read_design(default) == design
    main(["study", "init", str(tmp_path / "other")])
    assert read_design(tmp_path / "other").tasks.seed != design.tasks.seed


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: f"\n\n{text}\n\n".replace("\n[", "\n\n\n[").encode(),
        lambda text: text.replace("[limits]", "[Limits]").replace("turns = 3", 'TURNS = "3"').encode(),
        lambda text: text.replace('"within" ', '"Within" ').replace('"sus"', '"SUS"').encode(),
    ],
)
def test_a_design_as_people_save_it_reads_the_same(default, save):
    clean = read_design(default)
    rewrite(default, save)
    assert read_design(default) == clean


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("turns = 3", "trns = 8", "`limits`: there is no key `trns`. Did you mean `turns`?"),
        ("turns = 3", "turns = 0", "`limits.turns` is 0"),
        ("turns = 3", "turns = true", "`limits.turns`: it should be a number"),
        ("turns = 3", 'turns = "many"', "`limits.turns` is 'many'"),
        ("turns = 3", "turns = eight", "turns = eight"),
        ("turns = 3", "turns = 3\nTurns = 9", "`turns` stands twice"),
        ('kind = "hidden"', 'kind = "secret"', "`conditions[2].kind` is 'secret'"),
        ('name = "embedding"', 'name = "graphs"', "`graphs` stands twice"),
        ('answer = "Rarely"', 'answer = "Seldom"', "`attention_checks[1]`: `answer` is 'Seldom'"),
        ("scale = [1, 7]", "scale = [7, 1]", "`questions[1]`: `scale`"),
        ("scale = [1, 7]", "scale = [0, 10]\nstep = 3", "would end at 9 and not at 10"),
        ("scale = [1, 7]", "scale = [1, 2, 3]", "is [1, 2, 3], but it should have at most 2 items, not 3"),
        ('kind = "embedding"', 'kind = "embedding"\nquestions = true', "only Scenehop asks `questions`"),
        ('kind = "embedding"', 'system = "text"', "takes no `feedback`"),
        ('kind = "embedding"', 'system = "text"\neditor = "ise"', "takes no `editor`"),
        ("cc=NOCONSENT", "cc={code}", "`decline_link` would give the completion code"),
        ("completion_code =", "# completion_code =", "`recruiting.completion_code` is missing"),
        ("https://app", "javascript://app", "`completion_link`"),
        ("# listed = [", "listed = [{start = 1, target = 2}] #", "`tasks.listed` has 1 tasks"),
    ],
)
def test_a_mistake_is_named_by_its_key(default, old, new, message):
    rewrite(default, lambda text: text.replace(old, new).encode())
    with pytest.raises(ScenehopError) as error:
        read_design(default)
    assert message in str(error.value)


def test_another_encoding_is_named(default):
    rewrite(default, lambda text: text.encode("utf-16"))
    with pytest.raises(ScenehopError, match="UTF-8"):
        read_design(default)


@pytest.mark.parametrize(
    ("changes", "key"),
    [
        ({"pictures": {"gallery": "nowhere"}}, "`pictures.gallery`"),
        ({"pictures": {"count": 3}}, "`pictures.count`"),
        ({"tasks": {"practice": {"start": "photo-01.jpg", "target": 7}}}, "`tasks.practice.target` is '7'"),
        ({"conditions": [{"name": "mine", "editor": "no_such_module:edit"}]}, "`editor` of the condition 'mine'"),
        ({"conditions": [{"name": "mine", "system": "no_such_module:rank"}]}, "`system` of the condition 'mine'"),
    ],
)
def test_what_the_design_names_must_exist(make_study, changes, key):
    with pytest.raises(ScenehopError, match=key):
        freeze(make_study(**changes))


@pytest.mark.parametrize("n", range(1, 8))
def test_the_latin_square_balances_places_and_neighbours(n):
    rows = latin_square(n)
    places = Counter(each for row in rows for each in enumerate(row))
    neighbours = Counter(each for row in rows for each in pairwise(row))
    assert (len(places), len(set(places.values()))) == (n * n, 1)
    assert len(neighbours) == n * (n - 1)
    assert len(set(neighbours.values())) <= 1


def test_between_participants_each_meets_one_condition(default):
    change(default, assignment={"design": "between"})
    assert orders(read_design(default)) == [("graphs",), ("hidden graphs",), ("embedding",)]


def test_tasks_follow_the_seed_and_get_harder(default, gallery):
    pictures = Gallery.open(gallery)
    change(default, tasks={"seed": 1, "difficulties": ["easy", "Medium", "hard"]})
    tasks = draw_tasks(pictures, pictures.ids, read_design(default))
    assert tasks == draw_tasks(pictures, pictures.ids, read_design(default))
    assert [task.difficulty for task in tasks] == ["easy", *["easy", "medium", "hard"] * 3]
    assert len({task.target for task in tasks}) == 10
    shared = Counter()
    for task in tasks[1:]:
        start, target = ({item.name for item in pictures[id].objects} for id in (task.start, task.target))
        shared[task.difficulty] += len(start & target)
    assert shared["easy"] >= shared["medium"] > shared["hard"]
    change(default, tasks={"seed": 5})
    assert tasks != draw_tasks(pictures, pictures.ids, read_design(default))


def test_pictures_that_are_alike_share_more_with_the_first_than_any_that_is_left_out(default, gallery):
    change(default, pictures={"count": 12})
    chosen = choose_pictures(pictures := Gallery.open(gallery), read_design(default))
    near = {id: likeness(pictures[id], pictures[pictures.opening]) for id in pictures}
    assert len(chosen) == 12
    assert min(map(near.get, chosen)) >= max(near[id] for id in near.keys() - chosen)


def test_a_picture_with_a_near_twin_is_never_a_target(default, make_gallery):
    graphs = {f"twin {n}": Graph((Object(0, "dog", ("red",) * (n % 2)),)) for n in range(30)}
    graphs |= {name: Graph((Object(0, name), Object(1, "tree"))) for name in ("cat", "car", "cow", "cup")}
    pictures = make_gallery(graphs)
    change(default, assignment={"design": "between"}, tasks={"per_condition": 1})
    for seed in range(10):
        change(default, tasks={"seed": seed})
        assert not any("twin" in task.target for task in draw_tasks(pictures, pictures.ids, read_design(default)))


def test_listed_tasks_are_used_and_their_pictures_are_in_the_sample(make_study):
    listed = [{"start": f"photo-0{n}.jpg", "target": f"photo-3{n}.jpg"} for n in (1, 2)]
    frozen = freeze(make_study(tasks={"listed": listed}, pictures={"count": 12}))
    assert [task.target for task in frozen.record.tasks[1:]] == ["photo-31.jpg", "photo-32.jpg"]
    assert len(frozen.gallery) == 12
    assert {"photo-01.jpg", "photo-02.jpg", "photo-31.jpg", "photo-32.jpg"} < set(frozen.gallery)


def test_pictures_are_embedded_once_and_only_if_a_condition_needs_it(make_study, embedded):
    folder = make_study()
    freeze(folder)
    assert not embedded
    editor = read_design(folder).conditions[0].editor
    change(folder, conditions=[{"name": "e", "kind": "embedding", "editor": editor}])
    freeze(folder)
    change(folder, tasks={"seed": 1}, limits={"turns": 3})
    frozen = freeze(folder)
    assert len(embedded) == 40
    assert frozen.embedded.ids == frozen.gallery.ids
    assert frozen.gallery.looks is None


def test_the_design_is_fixed_once_there_is_data(make_study):
    folder = make_study()
    Person(start(folder)).do("consent")
    before = every_byte(folder / "frozen")
    change(folder, limits={"turns": 3})
    with pytest.raises(ScenehopError, match=r"`limits\.turns` was 8"):
        freeze(folder, amend="not even so")
    assert every_byte(folder / "frozen") == before


def test_a_text_can_be_amended_on_the_record(make_study):
    folder = make_study()
    person = Person(start(folder)).begin()
    change(folder, texts={"debriefing": "Thanks!"})
    with pytest.raises(ScenehopError, match=r"`texts\.debriefing`.*--amend"):
        freeze(folder)
    assert [each["reason"] for each in freeze(folder, amend="a typo").record.amendments] == ["a typo"]
    assert "Thanks!" in (folder / "data-sheet.md").read_text("utf-8")
    assert Person(start(folder), person.visitor.token).do("show").stage == "search"


@pytest.mark.parametrize("amend", [[], ["--amend", "a typo"]])
def test_a_preview_shows_a_changed_text_and_keeps_nothing(make_study, monkeypatch, amend):
    Person(start(folder := make_study())).begin()
    change(folder, texts={"debriefing": "Thanks!"})
    before, shown = [every_byte(folder / "frozen"), every_byte(folder / "data")], []

    def launch(page, host, port):
        shown.append(Person(page.study).finish().study.design.texts.debriefing)
        return Mock()

    monkeypatch.setattr(Page, "launch", launch)
    assert main(["study", "serve", str(folder), "--preview", "--port", "0", *amend]) == 0
    assert shown == ["Thanks!"]
    assert [every_byte(folder / "frozen"), every_byte(folder / "data")] == before
    assert "Thanks!" not in (folder / "data-sheet.md").read_text("utf-8")


def test_a_changed_editor_stops_a_study_that_has_data(make_study):
    folder = make_study()
    Person(start(folder)).do("consent")
    with next(folder.glob("scripted_*.py")).open("a") as module:
        module.write("# improved\n")
    with pytest.raises(ScenehopError, match="the editor of full"):
        freeze(folder)


def test_a_study_with_data_no_longer_needs_its_gallery(gallery, make_study, tmp_path):
    folder = make_study(pictures={"gallery": str(shutil.copytree(gallery, tmp_path / "copy"))})
    Person(start(folder)).do("consent")
    shutil.rmtree(tmp_path / "copy")
    assert Person(start(folder)).finish().progress.finished


def test_a_study_that_is_being_served_cannot_be_changed(make_study):
    freeze(folder := make_study())
    with claimed(folder):
        freeze(folder)
        change(folder, limits={"turns": 3})
        with pytest.raises(ScenehopError, match="being served"):
            freeze(folder)
