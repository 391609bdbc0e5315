"""The word tables of assets/vocabulary, as plain data. lexicon.py gives them their meaning."""

from functools import cache, cached_property

from scenehop.assets import ASSETS, read_table

VOCABULARY = ASSETS / "vocabulary"
DERIVED = VOCABULARY / "derived"  # written by `python -m scenehop.language.derive`


class Table:
    """Common words, each with its synonyms, its broader words and a remark; and rarer words, from WordNet."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.main: dict[str, str] = {}
        self.parents: dict[str, list[str]] = {}
        self.remark: dict[str, str] = {}
        self.rewordings: dict[str, list[str]] = {}
        for cells in read_table(VOCABULARY / f"{name}.tsv"):
            word, synonyms, parents, self.remark[word], rewordings = [*cells, "", "", "", ""][:5]
            self.main |= dict.fromkeys([word, *listed(synonyms)], word)
            self.parents[word], self.rewordings[word] = listed(parents), listed(rewordings)

    @cached_property
    def rare(self) -> dict[str, str]:
        """For each rarer word, "=" and its main word, or a list of its broader words. Read when first needed."""
        rows = read_table(DERIVED / f"{self.name}.tsv")
        return {word: meaning for meaning, words in rows for word in words.split(", ")}

    def __contains__(self, word: str) -> bool:
        return word in self.main or word in self.rare

    def main_word(self, word: str) -> str | None:
        """The main word among a word's synonyms; None if the table lacks the word."""
        if word in self.main:
            return self.main[word]
        if (meaning := self.rare.get(word)) is None:
            return None
        return meaning[1:] if meaning.startswith("=") else word

    def broader(self, word: str) -> list[str]:
        """The words that a main word is directly a kind of."""
        return self.parents[word] if word in self.parents else listed(self.rare.get(word, ""))


@cache
def table(name: str) -> Table:
    return Table(name)


def listed(cell: str) -> list[str]:
    return cell.split(", ") if cell else []
