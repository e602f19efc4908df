"""The verdict on each distinct street of each town, before positions are considered.

A scope is the part of the register that is searched: one of its towns, or all of it.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from siipipe.streets.decisions import Decisions
from siipipe.streets.names.fit import OTHER_ARTICLES, SAME_WORDS, SHORTER, SURE_SCORE, TIE_SCORE
from siipipe.streets.names.index import Candidate, StreetIndex
from siipipe.streets.names.parsing import has_type, name_tokens, spelling_key, split_type
from siipipe.streets.names.words import StreetWords
from siipipe.streets.register import RegisterRow
from siipipe.streets.towns import Evidence, can_compare, town_key

MATCHED, REVIEW, NO_MATCH = "matched", "review", "no_match"
ACCEPTED = "accepted in review"
OTHER_TOWN, ELSEWHERE = "in another town", "evidently in another town"
TOWN_UNKNOWN = "nothing shows that the register covers this town; name its city"
MAX_CANDIDATES = 5

# The key of records with no town, and of the register taken as a whole.
ANY_TOWN = ""


class Verdict(NamedTuple):
    status: str
    reason: str
    candidates: str = "[]"
    # The street that matched, or those that fit equally well.
    contenders: tuple[str, ...] = ()


class Matcher:
    def __init__(
        self, rows: list[RegisterRow], town: str | None, decisions: Decisions, words: StreetWords
    ) -> None:
        self.words, self.town = words, town or ""
        self.names: dict[str, str] = {}
        self._decisions = decisions
        self._default_town = town_key(town, words)
        self._streets: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        self._indexes: dict[str, StreetIndex] = {}
        self._town_of: dict[str, str] = {}
        keys = {town: town_key(town, words) for town in {row.town for row in rows}}
        if len(named := set(keys.values()) - {ANY_TOWN}) == 1:
            keys = dict.fromkeys(keys, only := named.pop())
            if can_compare(only, self._default_town):
                self._default_town = only
        for code, name, town in sorted({(row[0], row[1], keys[row[2]]) for row in rows}):
            self.names.setdefault(code, name)
            self._town_of[code] = town
            for scope in {town, ANY_TOWN}:
                self._streets[scope][code].append(name)
        self._towns = set(keys.values())

    def index(self, scope: str) -> StreetIndex:
        """The streets of one of the register's towns, or of all."""
        scope = scope if len(self._towns) > 1 else ANY_TOWN
        if scope not in self._indexes:
            pairs = ((c, name) for c, names in self._streets[scope].items() for name in names)
            self._indexes[scope] = StreetIndex(pairs, self.words)
        return self._indexes[scope]

    def scopes(self, streets_by_town: Mapping[str, Collection[str]]) -> dict[str, str]:
        """The register's town for each of the records' towns that it covers."""
        asked = {town or self._default_town for town in streets_by_town} - {ANY_TOWN}
        found = {town: town for town in asked & self._towns}
        if len(self._towns) == 1 and self._default_town in asked:
            found[self._default_town] = ANY_TOWN
        streets: dict[str, set[str]] = defaultdict(set)
        for town, written in streets_by_town.items():
            streets[town or self._default_town].update(written)
        found |= self._scopes_by_evidence({town: streets[town] for town in asked - found.keys()})
        found[ANY_TOWN] = ANY_TOWN
        return {
            town: found[key]
            for town in streets_by_town
            if (key := town or self._default_town) in found
        }

    def _scopes_by_evidence(self, streets_by_town: dict[str, set[str]]) -> dict[str, str]:
        """Where names cannot be compared, pair the towns that share the most streets."""
        pairings = []
        for town, streets in streets_by_town.items():
            if all(self._is_other_town(town, scope) for scope in self._towns):
                continue
            votes = Counter(
                scope
                for street in streets
                for scope in {self._town_of[c.code] for c in self._sure(ANY_TOWN, street)}
            )
            scope = min(votes, key=lambda scope: (-votes[scope], scope), default=None)
            if scope is not None and not self._is_other_town(town, scope):
                evidence = self.evidence(scope, streets)
                if evidence.shows_home(len(streets_by_town) * len(self._towns)):
                    pairings.append((evidence.log_odds, town, scope))
        winners = {scope: town for _, town, scope in sorted(pairings)}
        # FRANKFURT and FRANKFURT AM MAIN may both be the one town.
        return {
            town: scope
            for _, town, scope in pairings
            if town == (best := winners[scope])
            or (town.isalpha() and (town.startswith(best) or best.startswith(town)))
        }

    def _is_other_town(self, town: str, scope: str) -> bool:
        is_only = len(self._towns) == 1
        return can_compare(town, scope) or (is_only and can_compare(town, self._default_town))

    def outside(self, town: str, scopes: Mapping[str, str]) -> Verdict:
        """The verdict on records whose town has no scope."""
        is_named = all(self._is_other_town(town or self._default_town, s) for s in self._towns)
        if is_named or (town and scopes.keys() - {ANY_TOWN}):
            return Verdict(NO_MATCH, OTHER_TOWN)
        return Verdict(NO_MATCH, TOWN_UNKNOWN)

    def evidence(self, scope: str, streets: Collection[str]) -> Evidence:
        identities = {self.identity(scope, street) for street in streets} - {None}
        known = sum(identity in self.names for identity in identities)
        return Evidence.of(known, len(identities), len(self.index(scope)))

    def identity(self, scope: str, street: str) -> str | None:
        """What counts as one street in evidence: its code if it is known, else its spelling."""
        key = spelling_key(street)
        accepted = [code for code in self._decisions.accepted.get(key, []) if code in self.names]
        if codes := accepted or [found.code for found in self._sure(scope, street)]:
            return codes[0]
        # A missing address or a place's name says nothing about the town.
        return f"? {key}" if all(split_type(name_tokens(street, self.words), self.words)) else None

    def _sure(self, scope: str, street: str) -> list[Candidate]:
        return [found for found in self.index(scope).candidates(street) if found.fit.is_sure]

    def verdict(self, scope: str, street: str) -> Verdict:
        key = spelling_key(street)
        refused = self._decisions.refused.get(key, [])
        accepted = [code for code in self._decisions.accepted.get(key, []) if code not in refused]
        here = [code for code in accepted if code in self._streets[scope]]
        ranked = self.index(scope).candidates(street)
        open_to_choice = [found for found in ranked if found.code not in refused]
        listing = self._listing(open_to_choice)
        if len(here) == 1:
            return Verdict(MATCHED, ACCEPTED, listing, (here[0],))
        if any(code not in self.names for code in accepted):
            return Verdict(REVIEW, "the accepted street has left the register", listing)
        if not open_to_choice:
            return Verdict(NO_MATCH, "refused in review" if ranked else "not in the register")
        best = ranked[0].fit
        tied = self._tied(street, ranked) if ranked[1:] else (ranked[0].code,)
        # Refusing one street is no reason to be sure of another.
        if not best.is_sure or set(tied) & set(refused):
            return Verdict(REVIEW, open_to_choice[0].fit.reason, listing)
        if len(tied) > 1:
            return Verdict(REVIEW, "several streets fit", listing, tied)
        return Verdict(MATCHED, best.reason, listing, tied)

    def _tied(self, street: str, ranked: list[Candidate]) -> tuple[str, ...]:
        """The best street, and those that the address may mean as well."""
        best = ranked[0].fit.score
        floor = best - TIE_SCORE
        if not self.words.surnames_alone and best >= OTHER_ARTICLES.score:
            floor = OTHER_ARTICLES.score
        elif not has_type(street, self.words):
            floor = SURE_SCORE  # closer spelling does not tell a VIA from a PIAZZA
        has_rivals = floor <= SHORTER.score and best < SAME_WORDS.score
        return tuple(
            code for code, fit in ranked if fit.score >= floor or (has_rivals and fit.is_rival)
        )

    def _listing(self, ranked: list[Candidate]) -> str:
        return json.dumps(
            [
                {"code": code, "name": self.names[code], "score": fit.score}
                for code, fit in ranked[:MAX_CANDIDATES]
            ]
        )
