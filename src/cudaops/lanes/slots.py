"""Host storage for a batch's outputs, reused from run to run."""

from collections.abc import Iterator, Sequence

Bytes = bytes | bytearray | memoryview


class OutputSlots:
    """One slot per output. A slot keeps its address for as long as new bytes fit in it."""

    __slots__ = ("_views",)

    def __init__(self) -> None:
        self._views: list[memoryview] = []

    def store(self, outputs: Sequence[Bytes]) -> None:
        """Replace the contents with copies of `outputs`, which are flat runs of bytes."""
        views = self._views
        del views[len(outputs) :]
        for index, output in enumerate(outputs):
            size = len(output)
            if index == len(views):
                views.append(memoryview(bytearray(size)))
            elif size != len(views[index]):
                storage = memoryview(views[index].obj)
                views[index] = (
                    storage[:size] if size <= len(storage) else memoryview(bytearray(size))
                )
            views[index][:] = output

    def __len__(self) -> int:
        return len(self._views)

    def __getitem__(self, index: int) -> memoryview:
        """A view of one output, valid until the next `store`. `numpy.frombuffer` types it."""
        return self._views[index][:]

    def __iter__(self) -> Iterator[memoryview]:
        return (view[:] for view in self._views)
