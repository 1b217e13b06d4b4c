"""Following code that is no longer where its anchor says."""

from pinlore_indexing.sources import Sources
from pinlore_memory.anchoring.baselines import Baselines
from pinlore_memory.model import Anchor
from pinlore_memory.project import Project


class Follower:
    def __init__(self, project: Project, sources: Sources, baselines: Baselines) -> None:
        self.state = "?"

    def trace(
        self, missing: list[Anchor], hollow: list[Anchor]
    ) -> dict[Anchor, tuple[str | None, tuple[str, ...]]]:
        return dict.fromkeys(missing, (None, ()))
