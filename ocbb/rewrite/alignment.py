"""Finding each token of a pattern in a match, and so the code in the match that the pattern does not name."""

import bisect
import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ocbb.rewrite.source import ParsedSource
from ocbb.rewrite.template import WORD_OR_SIGN, Token
from ocbb.search.syntax_trees import Node, Span, SyntaxTree

_BRACKETS = frozenset("()[]{}")
SEPARATORS = (",", ";")


class Found(NamedTuple):
    """A match. A variable that captured nothing has no span."""

    start: int
    end: int
    captures: dict[str, Span | None]


class Alignment(NamedTuple):
    spans: list[Span]  # of each token of the pattern; empty where the match has nothing for it
    extras: dict[int, list[Node]]  # the nodes that the pattern does not name, by the gap that they lie in


class _Piece(NamedTuple):
    """A token of the match, or a whole capture."""

    start: int
    end: int
    text: str
    name: str | None = None


class _Step(NamedTuple):
    cost: int
    token: int  # how many tokens of the pattern are then placed
    piece: int  # how many pieces of the match are then used
    extra: Node | None = None


def align(pattern: Sequence[Token], found: Found, source: ParsedSource) -> Alignment | None:
    """The reading of the match that leaves the fewest nodes unnamed, or None if it does not spell out the pattern."""
    pieces = _pieces(pattern, found, source.text)
    spans: list[Span] = []
    used = 0
    for token in pattern:
        if _is_empty(token, found):
            spans.append(_after(pieces, used, found))
        elif used < len(pieces) and _same(token, pieces[used]):
            spans.append(pieces[used][:2])
            used += 1
        else:
            break
    if (len(spans), used) == (len(pattern), len(pieces)):
        return Alignment(spans, {})
    return _Search(pattern, found, pieces, source.tree).run()


class _Search:
    """A shortest-path search in which a step places a token of the pattern or passes over a whole node."""

    def __init__(self, pattern: Sequence[Token], found: Found, pieces: list[_Piece], tree: SyntaxTree) -> None:
        self._pattern = pattern
        self._found = found
        self._pieces = pieces
        self._tree = tree
        self._starts = [piece.start for piece in pieces]
        self._captured = [index for index, piece in enumerate(pieces) if piece.name]
        self._uses = Counter(token.name for token in pattern)

    def run(self) -> Alignment | None:
        goal = (len(self._pattern), len(self._pieces))
        best = {(0, 0): 0}
        came: dict[tuple[int, int], tuple[int, int, Node | None]] = {}
        queue = [(0, 0, 0)]
        while queue:
            cost, token, piece = heapq.heappop(queue)
            if (token, piece) == goal:
                return self._trace(came, goal)
            if cost > best[token, piece]:
                continue
            for step in self._steps(token, piece):
                state, total = (step.token, step.piece), cost + step.cost
                if total < best.get(state, total + 1):
                    best[state], came[state] = total, (token, piece, step.extra)
                    heapq.heappush(queue, (total, *state))
        return None

    def _steps(self, index: int, used: int) -> Iterator[_Step]:
        nodes = list(self._nodes_at(used))
        for node, stop in reversed(nodes):  # Of nodes with the same range, the outermost tells its role.
            yield _Step(2, index, stop, node)
        if index == len(self._pattern):
            return
        token = self._pattern[index]
        if used < len(self._pieces) and _same(token, self._pieces[used]):
            yield _Step(0, index + 1, used + 1)
        if token.text in SEPARATORS:
            yield _Step(3, index + 1, used)
        if _is_empty(token, self._found):
            yield _Step(0, index + 1, used)
        elif token.name is not None and (token.name not in self._found.captures or self._uses[token.name] > 1):
            # ast-grep reports no range for a wildcard, and only one for a variable that the pattern repeats.
            stops = self._runs_from(used) if token.many else [stop for _, stop in nodes]
            yield from (_Step(0, index + 1, stop) for stop in stops)

    def _nodes_at(self, used: int) -> Iterator[tuple[Node, int]]:
        """The nodes that start at a piece and hold no capture, each with the number of the piece after it."""
        if used == len(self._pieces):
            return
        start, end = self._pieces[used][:2]
        following = bisect.bisect_left(self._captured, used)
        limit = self._starts[self._captured[following]] if following < len(self._captured) else self._found.end
        node: Node | None = self._tree.enclosing(start, end)
        while node and not self._tree.text[node.start : start].strip() and node.end <= limit:
            if node.kind not in _BRACKETS:
                yield node, bisect.bisect_left(self._starts, node.end)
            node = node.parent

    def _runs_from(self, used: int) -> set[int]:
        """Where each run of sibling nodes that starts at a piece ends, the empty run included."""
        stops = {used}
        for node, stop in self._nodes_at(used):
            stops.add(stop)
            siblings = node.parent.children if node.parent else []
            for sibling in siblings[bisect.bisect_right(siblings, node.start, key=lambda other: other.start) :]:
                stop = bisect.bisect_left(self._starts, sibling.end)
                if sibling.end > self._found.end or any(used <= index < stop for index in self._captured):
                    break
                stops.add(stop)
        return stops

    def _trace(self, came: dict[tuple[int, int], tuple[int, int, Node | None]], state: tuple[int, int]) -> Alignment:
        spans: list[Span] = []
        extras: defaultdict[int, list[Node]] = defaultdict(list)
        while state in came:
            token, piece, extra = came[state]
            if extra:
                extras[token].append(extra)
            elif piece == state[1]:
                spans.append(_after(self._pieces, piece, self._found))
            else:
                spans.append((self._pieces[piece].start, self._pieces[state[1] - 1].end))
            state = (token, piece)
        return Alignment(spans[::-1], {gap: nodes[::-1] for gap, nodes in extras.items()})


def _pieces(pattern: Sequence[Token], found: Found, text: str) -> list[_Piece]:
    named = {token.name for token in pattern}
    captures = sorted((span, name) for name, span in found.captures.items() if span and name in named)
    pieces: list[_Piece] = []
    done = found.start
    for (start, end), name in [*captures, ((found.end, found.end), "")]:
        if done <= start and end <= found.end:
            pieces += [_Piece(*word.span(), word[0]) for word in WORD_OR_SIGN.finditer(text, done, start)]
            if name:
                pieces.append(_Piece(start, end, "", name))
            done = end
    return pieces


def _same(token: Token, piece: _Piece) -> bool:
    return token.name == piece.name if piece.name else token.text == piece.text


def _is_empty(token: Token, found: Found) -> bool:
    return token.many and token.name in found.captures and found.captures[token.name] is None


def _after(pieces: Sequence[_Piece], used: int, found: Found) -> Span:
    offset = pieces[used - 1].end if used else found.start
    return offset, offset
