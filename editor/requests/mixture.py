"""The endless stream of training requests: labelled, captioned and generated ones, each varied anew."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate

from scenehop.editor.cases import Case
from scenehop.editor.requests import history, reference, sequels, wording
from scenehop.editor.requests.captions import framed, unlabelled
from scenehop.editor.requests.clutter import clutter
from scenehop.editor.requests.dice import Dice
from scenehop.editor.requests.draft import Draft
from scenehop.editor.requests.templates import Templates

SHARES = {"labelled": 0.26, "captions": 0.1, "plain captions": 0.04, "templates": 0.6}
REFERENCES = {reference.multiply: 0.2, reference.single_out: 0.12, reference.lose: 0.16, reference.paraphrase: 0.15}


@dataclass
class Mixture:
    labelled: Sequence[Draft] = ()
    captions: Sequence[Draft] = ()
    plain_captions: Sequence[str] = ()  # with no graphs: they teach only which words to search by
    generate: bool = True
    templates: Templates = field(default_factory=Templates.shipped)

    def __call__(self, rng: random.Random) -> Case:
        dice = Dice(self.templates, rng)
        draft = self._varied(dice)
        if draft.kind not in ("start", "caption"):
            while draft.kind != "unclear" and dice.chance(0.18):
                if (other := self._varied(dice)).kind not in ("start", "none", "caption"):
                    wording.join(draft, other, dice)
            if dice.chance(0.12):
                history.pronoun(draft, dice)
            if dice.chance(0.2):
                history.other_wish(draft, dice)
            if dice.chance(0.9):
                clutter(draft, dice)
        if draft.kind != "start" and dice.chance(0.5):
            history.earlier_wishes(draft, dice)
        if draft.kind != "unclear" and dice.chance(0.14):
            wording.pad(draft, dice)
        if not draft.caption and dice.chance(0.1):
            wording.mistype(draft, dice)
        return draft.case()

    @cached_property
    def _lengths(self) -> list[int]:
        """A longer request has more to teach, and comes up more often."""
        return list(accumulate(len(draft.request.split()) + 1 for draft in self.labelled))

    def _varied(self, dice: Dice) -> Draft:
        present = dict(zip(SHARES, (self.labelled, self.captions, self.plain_captions, self.generate), strict=True))
        source = dice.rng.choices(list(SHARES), [share * bool(present[name]) for name, share in SHARES.items()])[0]
        if source == "templates":
            draft = self.templates.draft(dice.rng)
        elif source == "labelled":
            draft = dice.rng.choices(self.labelled, cum_weights=self._lengths)[0].copy()
        elif source == "captions":
            draft = dice.rng.choice(self.captions).copy()
        else:
            return unlabelled(self.plain_captions, dice)
        if draft.kind == "start" and dice.chance(0.6 if source == "captions" else 0.2):
            sequels.halve(draft, self.captions, dice)
        if draft.kind == "start" and source == "captions":
            draft = framed(draft, dice)
        if draft.converses and draft.kind == "written" and not draft.rests_on_words and dice.chance(0.6):
            wording.rename(draft, dice)
            wording.recolour(draft, dice)
        if draft.converses or draft.kind in ("unclear", "talk-picture"):
            return draft
        # What was written out has fixed names, and more ways to go wrong when it is varied.
        written = source == "labelled" or draft.kind == "written"
        if dice.chance(0.65 if written else 0.15):
            wording.rename(draft, dice)
        if draft.kind != "setting" and dice.chance(0.6):
            wording.recolour(draft, dice)
        if written and dice.chance(0.5):
            wording.reword(draft, dice)
        if dice.chance(0.1 if written else 0.25):
            wording.elaborate(draft, dice)
        if dice.chance({"start": 0.55, "wish": 0.35}.get(draft.kind, 0)):
            reference.situate(draft, dice)
            draft.kind = "wish"
        elif draft.kind == "start" and dice.chance(0.3):  # the picture on screen shows nothing of it
            draft.kind = "wish"
        if dice.chance(sum(REFERENCES.values()) / (2 if written else 1)):
            dice.rng.choices(list(REFERENCES), list(REFERENCES.values()))[0](draft, dice)
        return draft
