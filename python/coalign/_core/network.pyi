from coalign._types import Grey, Matrix

CUES: int
CELL: int
DECOY_SHARE: float
DECOY_SHIFT: list[int]
CONTRAST_CUE: int
PIXELS_ACROSS: float

def cues_of(image: Grey) -> Grey: ...
def cleaned(moving: Grey, fixed: Grey, pose: Matrix) -> tuple[Grey, Grey]: ...
def opinion(first: Grey, second: Grey) -> float: ...
