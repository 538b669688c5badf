"""Groups items by a key, and finds the traits in which they differ."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def distinguishing(item: Item, others: Iterable[Item], traits: Callable[[Item], Sequence[str]]) -> list[str]:
    """The item's traits in which at least one of the others differs."""
    return [own for own, *theirs in zip(*map(traits, [item, *others]), strict=True) if set(theirs) - {own}]
