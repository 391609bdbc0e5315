"""What SigLIP sees where: a confidence for every name, the things that can be outlined, and answers about a region.

Each patch, and each window of 2 and of 4 patches a side, gets a softmax over the names. A broader word has the sum of
its kinds, so a vote that is split between "armchair" and "recliner" still counts in full for "chair".
"""

from functools import cache

import numpy as np
import torch
from scipy import ndimage, sparse
from scipy.special import expit, softmax

from scenehop.gallery import regions
from scenehop.language import lexicon
from scenehop.models import texts
from scenehop.models.siglip import Patches, Vision
from scenehop.scenes.photos import vocabulary
from scenehop.scenes.photos.things import Array, Thing, coverage
from scenehop.scenes.photos.vocabulary import Question

_SHARPNESS = 55  # of the softmax; the model's own, about 110, suits whole captions and not a region's names
_FAMILIARITY = 0.45  # how far a name that people often use is preferred
_FOCUS = 0.3
_SLOPE, _OFFSET, _BREADTH = 1.7, 3.5, 0.45  # from the log of a region's vote to the log odds of the photo
_PLACE_SHARPNESS, _PLACE_ADVANTAGE = 100, 4.0
_ANSWER_SHARPNESS = 110
_OWNED = 0.1  # the least vote by which a patch belongs to a thing
_FINER = 0.6  # the share of a thing's vote from which a narrower name is used


class _Names:
    """The vocabulary as matrices."""

    def __init__(self) -> None:
        names, columns, senses = vocabulary.names(), vocabulary.columns(), lexicon.names().senses
        self.words = list(columns)
        self.embeddings = np.array([texts.shipped()[name] for name in names])
        vectors = torch.from_numpy(self.embeddings - self.embeddings.mean(axis=0))
        lengths = vectors.norm(dim=1, keepdim=True)
        self.vectors = (vectors * lengths.mean() / lengths).T.contiguous()  # else plain words would never win
        mentions = dict(vocabulary.table("mentions.tsv"))
        self.prior = _FAMILIARITY * np.log(np.array([int(mentions.get(name, 0)) + 3 for name in names], np.float32))
        self.is_person = np.array(["person" in senses(name) for name in names])
        self.is_place = np.array([each.kind == "place" for each in names.values()])
        self.kinds = _gathering(
            [[columns[sense] for sense in {name, *senses(name)[1:]}] for name in names], len(columns)
        )
        self.breadth = np.log(np.maximum(self.kinds.sum(axis=1), 1))
        # A patch first goes to a basic name, such as "chair"; which kind of chair is settled for the thing as a whole.
        self.basics = _gathering([[columns[vocabulary.basic(name)]] for name in names], len(names))


def _gathering(targets: list[list[int]], length: int) -> sparse.csr_array:
    """The matrix that adds each name's vote to its targets."""
    rows, names = zip(*((row, name) for name, each in enumerate(targets) for row in each), strict=True)
    return sparse.csr_array((np.ones(len(rows), np.float32), (rows, names)), shape=(length, len(targets)))


_names = cache(_Names)


@cache
def _windows(side: int, width: int) -> torch.Tensor:
    starts = torch.arange(0, side - width + 1, min(width, 2))[:, None]
    spans = ((starts <= torch.arange(side)) & (torch.arange(side) < starts + width)).float()
    return torch.einsum("ay,bx->abyx", spans, spans).reshape(-1, side * side)


@cache
def _answers(topic: str) -> Array:
    return np.array([texts.shipped()[f"{topic}:{each}"] for each in vocabulary.questions()[topic].answers])


def likeness(a: str, b: str) -> float:
    """How alike two names are to the model, as a cosine."""
    one, other = (_names().vectors[:, vocabulary.columns()[name]] for name in (a, b))
    return float(one @ other / (one @ one))


def region_arrays(vision: Vision, patches: Patches, whole: Array) -> regions.Arrays:
    """What a gallery keeps of a photo's regions, beside its embedding `whole`."""
    masks = torch.from_numpy(np.array([coverage(box, patches.side) for box in regions.BOXES], np.float32))
    return regions.stored(whole, vision.pool(patches, masks, _FOCUS).cpu().numpy(), _names().embeddings)


class View:
    """One pass of the model over a photo, or over a close-up of a person, in which only what they have is named."""

    def __init__(self, vision: Vision, patches: Patches, *, close_up: bool = False) -> None:
        self._vision, self._patches, self.side = vision, patches, patches.side
        self.look: Array = vision.look(patches).cpu().numpy()
        names, windows = _names(), [_windows(self.side, width) for width in (1, 2, 4)]
        pooled = vision.pool(patches, torch.cat(windows), _FOCUS)
        cosines = (pooled.to(vision.dtype) @ names.vectors.to(pooled.device, vision.dtype)).float().cpu()
        prior = np.where(names.is_place | (names.is_person & close_up), -np.inf, names.prior)
        votes = (_SHARPNESS * cosines + torch.from_numpy(prior)).softmax(1)
        self._votes = np.ascontiguousarray(votes.numpy().T)  # [names, regions]
        ends = np.cumsum([len(each) for each in windows])
        self._map, small, large, _ = np.split(names.kinds @ self._votes, ends, axis=1)  # [columns, regions]
        best = np.log(np.partition(self._map, -3, axis=1)[:, -3:] + 1e-7).mean(axis=1)
        vote = best / 2 + (np.log(small.max(axis=1) + 1e-7) + np.log(large.max(axis=1) + 1e-7)) / 4
        self.shares: Array = self._map.mean(axis=1)  # of the photo, for each column
        self.odds: Array = _SLOPE * vote + _OFFSET - _BREADTH * names.breadth  # the log odds of each column

    def settings(self) -> tuple[Array, list[str]]:
        """The chance of each column as the whole photo's setting, and the settings that are sure enough to draw."""
        names, columns = _names(), vocabulary.columns()
        scores = _PLACE_SHARPNESS * self.look @ names.vectors.numpy() + names.prior
        votes = softmax(scores + _PLACE_ADVANTAGE * names.is_place) * names.is_place
        chances = names.kinds @ votes
        drawn = [names.words[votes.argmax()]] if votes.max() > 0.5 else []
        for question in vocabulary.questions().values():
            for answer, chance in ({} if question.of else self.answer(question, self.look)).items():
                if answer in columns:
                    chances[columns[answer]] = chance
                    drawn += [answer] * (chance >= question.sure and answer not in question.undrawn)
        return chances, drawn

    def where(self, name: str) -> Array:
        """Each patch's vote for a name."""
        return self._map[vocabulary.columns()[name]]

    def things(self, odds: Array, least: float) -> list[Thing]:
        """One thing for each basic name that wins some patches and has at least this chance, the likeliest first."""
        names, kinds = _names(), vocabulary.names()
        votes = names.basics @ self._votes[:, : self.side**2]
        winners, found = np.where(votes.max(axis=0) > _OWNED, votes.argmax(axis=0), -1), []
        for column in np.unique(winners[winners >= 0]).tolist():
            name, chance = names.words[column], float(expit(odds[column]))
            if chance >= least and kinds[name].kind != "part":
                mask, single = votes[column] * (winners == column), kinds[name].kind != "stuff"
                if single:  # its largest piece
                    pieces, _ = ndimage.label(mask.reshape(self.side, -1), np.ones((3, 3)))
                    mask = mask * (pieces.ravel() == np.bincount(pieces.ravel(), mask).argmax())
                rows, across = np.nonzero(mask.reshape(self.side, -1))
                left, top, right, bottom = np.array([across.min(), rows.min(), across.max() + 1, rows.max() + 1])
                box = left / self.side, top / self.side, right / self.side, bottom / self.side
                found.append(Thing(self.finest(name, mask), box, chance, mask, single))
        return sorted(found, key=lambda thing: -thing.score)

    def finest(self, name: str, mask: Array) -> str:
        """The narrowest kind of `name` that holds most of its vote under the mask."""
        names, votes = _names(), self._map[: len(vocabulary.names())] @ mask
        enough = np.flatnonzero(votes >= max(_FINER * float(self.where(name) @ mask), _OWNED * mask.sum())).tolist()
        kinds = [names.words[n] for n in enough if vocabulary.basic(names.words[n]) == vocabulary.basic(name)]
        kinds = [kind for kind in kinds if lexicon.names().is_a(kind, name)]
        return max([name, *kinds], key=lambda kind: len(lexicon.names().senses(kind)))

    def arrays(self, whole: Array) -> regions.Arrays:
        return region_arrays(self._vision, self._patches, whole)

    def embed(self, masks: list[Array]) -> Array:
        return self._vision.pool(self._patches, torch.from_numpy(np.array(masks, np.float32)), _FOCUS).cpu().numpy()

    @staticmethod
    def answer(question: Question, embedding: Array) -> dict[str, float]:
        chances = softmax(_ANSWER_SHARPNESS * _answers(question.topic) @ embedding)
        return dict(zip(question.answers, chances.tolist(), strict=True))
