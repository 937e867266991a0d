"""A workspace whose index is ready for every call."""

from ocbb.search.index.index import Index, IndexState
from ocbb.search.literals import Need
from ocbb.search.scope import Scope
from tests.support.opencode import wait_for
from tests.support.tools import Box


class IndexedBox(Box):
    def __init__(self, root):
        self.index = Index(str(root))
        super().__init__(root, self.index)
        self.answered = 0
        select = self.index.select

        def counted(scope, need):
            selection = select(scope, need)
            self.answered += selection is not None
            return selection

        self.index.select = counted
        select(Scope(), Need())
        self.settle()

    def settle(self):
        wait_for(lambda: self.index.state is not IndexState.BUILDING)
        assert self.index.state is IndexState.READY

    def call(self, tool, **arguments):
        self.settle()
        return super().call(tool, **arguments)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.index.close()
