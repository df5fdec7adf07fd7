from collections.abc import Callable, Sequence

from coalign._core.boosting import Ensemble, Findings
from coalign._core.geometry import Prior
from coalign._core.refine import Refinement
from coalign._types import Grey, Matrix, TransformName

DEFAULT_TRANSFORM: TransformName

class Options:
    mirror: bool
    thorough: bool
    def __init__(
        self,
        transform: str,
        prior: Prior | None,
        other_proposers: Callable[[str, bool], Sequence[Matrix]] | None,
        threads: int,
        /,
    ) -> None: ...
    def use(self, ensemble: Ensemble, /) -> None: ...

class Registration(Refinement):
    @property
    def ok(self) -> bool: ...
    @property
    def confidence(self) -> float: ...
    @property
    def reason(self) -> str: ...
    @property
    def proposers(self) -> list[str]: ...

def dense_proposers() -> list[str]: ...
def judge_names() -> list[str]: ...
def register(moving: Grey, fixed: Grey, options: Options, /) -> Registration: ...
def survey(moving: Grey, fixed: Grey, proposers: Sequence[str], options: Options, /) -> Findings: ...
def best_guesses(
    moving: Grey, fixed: Grey, proposers: Sequence[str], options: Options, /
) -> list[Matrix | None]: ...
