"""What type of thing each product is: by its name, its category, and those like it."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from shopplug.model import Floats, Ints, Mask
from shopplug.model.vocabulary import plain, split
from shopplug.model.words import without_markup
from shopplug.training import sparse
from shopplug.training.data import Catalogue
from shopplug.training.names import Names
from shopplug.training.sparse import Matrix
from shopplug.training.type_readings import Category, Reader, Reading, heads
from shopplug.training.type_table import COMPOUNDING, HEAD_FIRST, Dictionary, Entry

#: The commonest so many types get a code. Tables of pairs grow with its square.
_MAX_TYPES = 600
#: So many of the likest products vote on a guess, which counts as one with this cosine.
_VOTERS, _OWN_SAY, _ROUNDS = 10, 0.3, 3
#: A word away from the head of a name is chance if so few names like it have any.
_FEW = 1 / 3
_ENDING = re.compile(r"(?<=...)(?:e[ns]|[aeios])$")

#: A row of the table, or a type of the shop's own. Empty if nothing is known.
Label = Entry | str


class ProductTypes(NamedTuple):
    #: By product. 0 is no known type.
    codes: Ints
    #: By code: the name, and the table's row unless the type is the shop's own.
    names: list[str]
    entries: list[Entry | None]

    def marked(self, mark: str) -> Mask:
        return np.array([bool(one and mark in one.marks) for one in self.entries])


def product_types(
    products: Catalogue,
    names: Names,
    dictionary: Dictionary,
    alike: Matrix,
    log_price: Floats,
) -> ProductTypes:
    # Some shops file each brand as a subcategory.
    categories = [
        (category, "" if below.casefold() == brand.casefold() else below)
        for brand, category, below in zip(*products.tags, strict=True)
    ]
    members = defaultdict(list)
    for number, category in enumerate(categories):
        members[category].append(number)
    labeller = _Labeller(products, names, Reader(names, dictionary, categories))
    for category, numbers in members.items():
        labeller.label(category, numbers)
    labels = _by_vote(labeller.labels, labeller.guessed, alike, log_price)

    common = [one for one, _ in Counter(filter(None, labels)).most_common(_MAX_TYPES)]
    code_of = {label: code for code, label in enumerate(common, 1)}
    return ProductTypes(
        np.array([code_of.get(label, 0) for label in labels], np.int32),
        ["", *(one if isinstance(one, str) else one.name for one in common)],
        [None, *(None if isinstance(one, str) else one for one in common)],
    )


class _Labeller:
    """Weighs what each product's words say against the rest of its category."""

    def __init__(self, products: Catalogue, names: Names, reader: Reader) -> None:
        self._products, self._reader = products, reader
        firsts = [parts[0] if parts else [] for parts in reader.named]
        self._read = heads(firsts, products.price)
        unread = [at for at, one in enumerate(self._read) if not (one and one.at_head)]
        self._head_words = _head_words(names, products.tags[0], unread)
        # Among 200 "Biombo", the five "con plumas" are no pens.
        begun = Counter(self._head_words.values())
        read = Counter(word for at, word in self._head_words.items() if self._read[at])
        for at, word in self._head_words.items():
            if read[word] < _FEW * begun[word]:
                self._read[at] = None
        self.labels: list[Label] = [""] * len(products)
        #: Which labels rest on no more than a word that may mean something else.
        self.guessed = np.zeros(len(products), bool)

    def label(self, category: Category, numbers: list[int]) -> None:
        reader, mixed = self._reader, self._is_department(numbers)
        stated = reader.labelled(category[1], category) or reader.labelled(
            category[0], category
        )
        stated = None if mixed else stated
        found = {at: self._reading(at, category, stated) for at in numbers}
        counts = Counter(one.entry for one in found.values() if one)
        usual, count = counts.most_common(1)[0] if counts else (None, 0)
        title = (category[1] or category[0]).strip().casefold()
        broad = (
            not title
            or (len(counts) > 2 and counts.total() > len(numbers) / 4)
            or len(numbers) > max(30, 0.4 * len(self._products))
        )
        enough = max(3, 0.3 * len(numbers), 0.5 * counts.total())
        coherent = title and not mixed and count >= enough
        if not broad:
            # "Anodes for Honda" and "Anodes for Yamaha" hold one type of thing.
            words = Counter(map(self._head_words.get, numbers)).most_common(1)
            title = (2 * words[0][1] >= len(numbers) and words[0][0]) or title
        for at, own in found.items():
            if coherent and usual:
                named = (one.entry for part in reader.named[at] for one in part)
                if not own or (not stated and usual in named):
                    self.labels[at] = usual
                else:
                    nearly_all = count > 0.8 * counts.total()
                    self.labels[at] = (
                        _preferred(own, usual) if nearly_all else own.entry
                    )
            elif own and (own.at_head or broad or counts.total() > _FEW * len(numbers)):
                self.labels[at], self.guessed[at] = own.entry, not own.at_head
            else:
                self.labels[at] = (broad and self._head_words.get(at)) or title
                self.guessed[at] = broad

    def _is_department(self, numbers: list[int]) -> bool:
        """Whether names show many types, whatever the category is called."""
        read = (self._read[at] for at in numbers)
        counts = Counter(one.entry for one in read if one and one.at_head)
        others = sorted(count for count in counts.values() if count >= 3)[:-1]
        return len(others) >= 5 and sum(others) > _FEW * counts.total()

    def _reading(
        self, number: int, category: Category, stated: Entry | None
    ) -> Reading | None:
        own, (_, keywords, description) = (
            self._read[number],
            self._products.texts[number],
        )
        if stated:
            return Reading(_preferred(own, stated) if own else stated, True, False)
        if own:
            return own
        if entry := self._reader.labelled(keywords, category):
            return Reading(entry, True, False)
        return self._reader.described(without_markup(description[:200]), category)


def _preferred(named: Reading, stated: Entry) -> Entry:
    """A strainer under "Tea" is a strainer. A snowboard called Hammer is no hammer.

    A "toning lotion" under "Toner" is a toner, since a lotion may be many things.
    """
    own = named.entry
    if named.doubtful and not ("main" in stated.marks or "fitted" in own.marks):
        return stated
    close = own.department == stated.department or own.name in stated.goes_with
    return own if close and "main" not in own.marks else stated


def _by_vote(
    labels: list[Label], guessed: Mask, alike: Matrix, log_price: Floats
) -> list[Label]:
    """A guess gives way to what most of the likest products at such a price are."""
    code_of = {label: code for code, label in enumerate(dict.fromkeys(["", *labels]))}
    codes = np.array([*map(code_of.get, labels)], np.int32)
    voters = sparse.best(sparse.scaled(alike, rows=guessed), _VOTERS)
    gaps = abs(log_price[sparse.rows_of(voters)] - log_price[voters.indices])
    voters = sparse.with_data(voters, voters.data**2 * np.exp(-gaps / 2))
    trust = np.array([bool(one) / (1 + isinstance(one, str)) for one in code_of])
    for _ in range(_ROUNDS if voters.nnz else 0):
        say = sparse.scaled(voters, columns=trust[codes])
        won = sparse.best_of_product(say, sparse.membership(codes), 1)
        rows = sparse.rows_of(won)
        clear = 2 * won.data > sparse.row_sums(say)[rows] + _OWN_SAY**2
        codes[rows[clear]] = won.indices[clear]
    by_code = list(code_of)
    return [by_code[code] for code in codes.tolist()]


def _head_words(names: Names, brands: list[str], numbers: list[int]) -> dict[int, str]:
    """The word that says what a thing is, where several names have it."""
    named = {}
    for number in numbers:
        maker, parts = split(plain(brands[number])), names.parts(names.plain[number])
        words = names.without_trimmings(max(parts[:2], key=lambda part: len(part) > 1))
        if words := [w for w in words if len(w) > 2 and w.isalpha() and w not in maker]:
            named[number] = words
    if names.language in COMPOUNDING:
        found = {at: max(words, key=len) for at, words in named.items()}
    else:
        side = 0 if names.language in HEAD_FIRST else -1
        # In a language that the table lacks, the end that repeats more says it.
        if len(numbers) > 0.8 * len(brands):
            side = min(
                (side, ~side), key=lambda end: len({w[end] for w in named.values()})
            )
        found = {at: words[side] for at, words in named.items()}
    stems = {word: _ENDING.sub("", word) for word in found.values()}
    counts = Counter(stems[word] for word in found.values())
    spelt = {stem: word for word, stem in reversed(stems.items())}
    return {at: spelt[stems[w]] for at, w in found.items() if counts[stems[w]] > 1}
