"""What holds in every conversation, whatever is typed and clicked, with the shipped editor."""

import json
import random
from contextlib import suppress

import pytest

from scenehop import ScenehopError, Session
from scenehop.conversation.turn import Screen
from scenehop.editor.requests.mixture import Mixture


def something(session, rng, request):
    turn, objects = session.turns[-1] if session.turns else None, session.screen.graph.objects
    clicks = [lambda: session.narrow(None), session.alone, session.reread, session.more, session.back]
    if turn and turn.hits:
        hit = rng.choice(turn.hits).id
        clicks += [lambda: session.pick(hit), lambda: session.like(hit), lambda: session.reject(hit)]
    if turn and turn.wishes:
        clicks += [lambda: session.drop(rng.choice(turn.wishes))] * 2
    if objects:
        clicks += [lambda: session.pin(rng.choice(objects).id), lambda: session.remove(rng.choice(objects).id)]
    if rng.random() < 0.1 and (question := session.question()):
        session.answer(question, rng.choice([True, False, None]))
    elif rng.random() < 0.3:
        rng.choice(clicks)()
    else:
        session.ask(request)


@pytest.mark.parametrize("seed", range(4))
def test_verdicts_cover_the_wishes_and_the_rejected_stay_away(make_gallery, seed):
    rng, mixture = random.Random(seed), Mixture()
    cases = [mixture(rng) for _ in range(60)]
    gallery = make_gallery({str(n): case.graph for n, case in enumerate(cases)})
    for start in range(0, 60, 15):
        session = Session(gallery, rng.choice([None, str(start)]))
        for case in cases[start : start + 15]:
            with suppress(ScenehopError):
                something(session, rng, case.request)
            for turn in session.turns[-1:]:
                assert "photo" not in {item.name for item in turn.graph.objects} - {
                    item.name for item in turn.before.graph.objects
                }
                assert len({str(wish) for wish in turn.wishes}) == len(turn.wishes)
                for hit in turn.hits:
                    assert sorted(map(str, (*hit.met, *hit.missed, *hit.unsure))) == sorted(map(str, turn.wishes))
                    assert hit.id not in session.screen.rejected
        assert Screen.from_dict(json.loads(json.dumps(session.state()))) == session.screen.with_short_history()
