import itertools
import random
from dataclasses import replace

import numpy as np
import pytest
from graphs import graphs, scene
from hypothesis import given, settings
from hypothesis import strategies as st

from scenehop import Gallery, Graph, Object, Picture, Relation, Wish
from scenehop.gallery.store import write
from scenehop.retrieval.bits import Bits, on_all_cores
from scenehop.retrieval.flat import Flat
from scenehop.retrieval.indexes import device
from scenehop.retrieval.plain_shortlist import PlainShortlist
from scenehop.retrieval.query import Query
from scenehop.retrieval.search import searcher_of
from scenehop.retrieval.shortlist import _HAS, _count_bits, _hash, _shared_bit

NAMES = ["man", "woman", "boy", "girl", "dog", "cat", "horse", "car", "bus", "tree", "bench", "kite", "ball", "cake"]


def bits_of(codes):
    return Bits(len(codes), lambda start, stop: codes[start:stop])


def random_scene(rng):
    things = [f"{name}/{rng.choice(['red', 'blue', 'small', '2'])}" for name in rng.sample(NAMES, rng.randint(3, 6))]
    return scene(*things, relations=[(n, rng.choice(["holding", "on", "behind"]), n + 1) for n in range(2)])


def random_query(rng):
    graph = random_scene(rng)
    a, b = graph.objects[:2]
    ruled_out = rng.choice([name for name in NAMES if name not in {item.name for item in graph.objects}])
    wishes = [
        Wish(a.name, objects=(0,)),
        Wish(b.name, ("red",), objects=(1,)),
        Wish(a.name, (), "holding", b.name, (0, 1), turn=1),
        Wish.absence(ruled_out),
        Wish(a.name, count=(2, 2), turn=1),
    ]
    return Query(graph, tuple(rng.sample(wishes, 2)))


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    rng, folder = random.Random(0), tmp_path_factory.mktemp("large")
    write(folder, (Picture(str(n), random_scene(rng)) for n in range(20_000)), {})
    return Gallery.open(folder)


def test_the_shortlist_finds_what_a_full_scan_finds(large):
    rng, every = random.Random(1), np.arange(len(large))
    queries = [random_query(rng) for _ in range(50)]
    as_near = sum(
        searcher_of(large).search(query, 1)[0].distance
        <= searcher_of(large).search(query, 1, among=every)[0].distance + 1e-6
        for query in queries
    )
    assert as_near >= 49


def test_a_rare_detail_is_found_although_a_common_one_shares_its_bit(make_gallery):
    def bit(label):
        return _shared_bit(_HAS, _hash("car"), _hash(label))

    common = next(label for n in itertools.count() if bit(label := f"model{n}") == bit("gilded"))
    pictures = {f"common {n}": scene(f"car/{common}") for n in range(1500)} | {"rare": scene("car/gilded", "dog")}
    gallery = make_gallery(pictures | {f"other {n}": scene("dog") for n in range(8000)})
    query = Query(scene("car/gilded"), (Wish("car", ("gilded",), objects=(0,)),))
    assert searcher_of(gallery).search(query, 1)[0].id == "rare"


def test_a_count_is_not_taken_for_a_detail_that_shares_one_of_its_bits(make_gallery):
    shared = [_count_bits(bit, 2)[0] for bit in range(1024, 1040)]  # whichever bit is the cloud's own
    labels = {_shared_bit(_HAS, _hash("cloud"), _hash(label := f"shape{n}")): label for n in range(20_000)}
    one = Graph((Object(0, "cloud", tuple(labels[bit] for bit in shared)),))
    gallery = make_gallery({str(n): one for n in range(17_000)} | {"two": scene("cloud/2", "dog")})
    query = Query(scene("cloud"), (Wish("cloud", objects=(0,)), Wish("cloud", count=(2, 2))))
    assert searcher_of(gallery).search(query, 1)[0].id == "two"


def test_stopping_early_on_hopeless_candidates_changes_no_hit(large):
    rng, rows = random.Random(2), np.arange(1500)
    for query in (random_query(rng) for _ in range(20)):
        hits = searcher_of(large).search(query, 10, among=rows)
        assert [hit.distance for hit in hits] == pytest.approx(
            np.sort(searcher_of(large).distances(query, rows))[:10], abs=1e-5
        )
        assert hits[:3] == searcher_of(large).search(query, 3, among=rows)


@pytest.mark.skipif(device() == "cpu", reason="needs a GPU and faiss-gpu")
def test_the_gpu_shortlist_agrees_with_the_cpus(monkeypatch):
    rng = np.random.default_rng(0)
    codes, vectors = rng.integers(256, size=(5000, 32), dtype=np.uint8), rng.normal(size=(3, 256)).astype(np.float32)
    gpu = bits_of(codes)
    monkeypatch.setenv("SCENEHOP_DEVICE", "cpu")
    assert {*gpu.best(vectors, 10)} <= {*bits_of(codes).best(vectors, 30)}


@pytest.mark.parametrize("shard", [1000, 250_000])
def test_the_index_finds_the_greatest_inner_products(monkeypatch, shard):
    monkeypatch.setattr("scenehop.retrieval.bits.SHARD", shard)
    rng = np.random.default_rng(0)
    codes, vector = rng.integers(256, size=(5000, 32), dtype=np.uint8), rng.normal(size=256).astype(np.float32)
    exact = np.argsort(-np.unpackbits(codes, axis=1, bitorder="little").astype(float) @ vector)
    assert {*exact[:10]} <= {*bits_of(codes).best(vector[None], 20)}


def test_shards_change_no_hit(make_gallery, monkeypatch):
    rng = random.Random(0)
    whole = make_gallery({str(n): random_scene(rng) for n in range(4000)})
    queries = [random_query(rng) for _ in range(10)]
    expected = [searcher_of(whole).search(query, 1) for query in queries]
    monkeypatch.setattr("scenehop.retrieval.bits.SHARD", 1000)
    sharded = Gallery.open(whole.folder)
    assert [searcher_of(sharded).search(query, 1) for query in queries] == expected


def plain_cost(query, picture, images):
    """The CRIR costs, written out."""
    to = {item.id: image and image.id for item, image in zip(query.objects, images, strict=True)}
    cost = len(picture.objects) - sum(map(bool, images))
    for item, image in zip(query.objects, images, strict=True):
        wrong = image and (item.name != image.name) + sum(label not in image.attributes for label in item.attributes)
        cost += wrong / 4 if image else 1
    return (
        cost
        + sum(Relation(to[r.subject], r.predicate, to[r.object]) not in picture.relations for r in query.relations) / 16
    )


@settings(max_examples=50)
@given(*[graphs(most=4, labels=st.sampled_from(["zim", "zom", "zum"]))] * 2)
def test_plain_costs_equal_brute_force(tmp_path_factory, query, picture):
    # Predicates get words of their own, as one that is also an attribute would count as both.
    query, picture = (
        Graph(g.objects, [replace(r, predicate=r.predicate * 2) for r in g.relations]) for g in (query, picture)
    )
    write(folder := tmp_path_factory.mktemp("one"), [Picture("only", picture)], {"costs": "crir"})
    every = itertools.product([None, *picture.objects], repeat=len(query.objects))
    mappings = [images for images in every if len(set(filter(None, images))) == sum(map(bool, images))]
    hit = searcher_of(Gallery.open(folder)).search(Query(query), 1)[0]
    assert hit.distance == pytest.approx(min(plain_cost(query, picture, images) for images in mappings), abs=1e-5)


def test_the_plain_shortlist_finds_what_a_full_scan_finds(make_gallery):
    rng = random.Random(0)

    def things(count):
        kinds = ["cube", "sphere", "cylinder"], ["red", "blue", "green", "gray"], ["small", "large"]
        return ["/".join(map(rng.choice, kinds)) for _ in range(count)]

    gallery = make_gallery({str(n): scene(*things(rng.randint(2, 5))) for n in range(3000)}, costs="crir")
    searcher, every = searcher_of(gallery), np.arange(len(gallery))
    queries = [Query(gallery[str(n)]) for n in range(10)] + [Query(scene(*things(3))) for _ in range(20)]
    assert len(searcher._candidates(searcher.ranking(queries[0]), 1, None)) < 100
    assert [*searcher._shortlists] == [PlainShortlist]
    gaps = [searcher.search(query, 1)[0].distance - searcher.distances(query, every).min() for query in queries]
    assert max(gaps[:10]) == 0 and sum(gap < 1e-6 for gap in gaps) >= 28


def test_an_estimate_is_never_above_the_distance_and_seldom_far_below(large):
    rng, rows = random.Random(3), np.arange(500)
    for ranking in (searcher_of(large).ranking(random_query(rng)) for _ in range(10)):
        gaps = ranking.distances(rows) - ranking.estimates(rows)
        assert gaps.min() > -1e-6 and np.median(gaps) < 0.2


def test_under_plain_costs_a_hit_says_which_wishes_it_meets(make_gallery):
    wishes = Wish.attribute("object", "red", 0), Wish.attribute("sphere", "green", 1), Wish.absence("cylinder")
    gallery = make_gallery({"it": scene("cube/red", "sphere/blue")}, costs="crir")
    hit = searcher_of(gallery).search(Query(scene("object/red", "sphere/green"), wishes))[0]
    assert (hit.met, hit.missed) == (wishes[::2], wishes[1:2])


def test_a_relation_that_nobody_asked_for_breaks_a_tie(make_gallery):
    gallery = make_gallery(
        {"riding": scene("man", "horse", relations=[(0, "riding", 1)]), "plain": scene("man", "horse")}
    )
    assert searcher_of(gallery).search(Query(scene("man", "horse")), 1)[0].id == "plain"


def test_under_plain_costs_what_a_query_leaves_open_is_free(make_gallery):
    gallery = make_gallery({"it": scene("cube/red/small", "sphere/blue")}, costs="crir")
    assert searcher_of(gallery).search(Query(scene("object/red", "sphere")), 1)[0].distance == 0


def test_the_largest_and_most_tangled_graph_is_still_ranked(make_gallery):
    rng = random.Random(4)
    tangle = Graph(
        [Object(n, "person") for n in range(1000)],
        [Relation(rng.randrange(1000), "next to", rng.randrange(1000)) for _ in range(20_000)],
    )
    gallery = make_gallery({"tangle": tangle, "dog": scene("dog")})
    assert searcher_of(gallery).search(Query(tangle, (Wish("person", objects=(0,)),)), 1)[0].id == "tangle"


@pytest.mark.parametrize("rows", [1, 2048, 5000])
def test_the_flat_index_gives_every_inner_product(rows):
    vectors = np.random.default_rng(0).normal(size=(rows, 16)).astype(np.float32)
    assert Flat(vectors).products(vectors[0]) == pytest.approx(vectors @ vectors[0], abs=1e-4)


def test_work_on_all_cores_may_share_out_work_of_its_own():
    found = on_all_cores(lambda a: on_all_cores(lambda b: a * b, range(3)), range(40))
    assert found == [[0, a, 2 * a] for a in range(40)]
    with pytest.raises(ZeroDivisionError):
        on_all_cores(lambda a: 1 / a, range(4))
