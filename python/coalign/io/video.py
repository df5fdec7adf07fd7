"""Opening a local video file with PyAV."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from av.container import InputContainer

# Containers that hold their own frames; a playlist would name other sources, which may be remote.
_CONTAINERS = (
    "mov,mpegts,mpeg,matroska,avi,mxf,flv,asf,ogg,nut,ivf,h264,hevc,m4v,mpegvideo,mjpeg,yuv4mpegpipe,gif"
)


def require_video(purpose: str) -> None:
    """Raise ValueError, with what to install, unless PyAV is there."""
    try:
        import av  # noqa: F401
    except ImportError as error:
        raise ValueError(f"{purpose} needs an extra: pip install 'coalign[video]'") from error


@contextmanager
def open_video(path: Path) -> Iterator["InputContainer"]:
    """Open a file that has a video stream; FFmpeg's errors become ValueError."""
    require_video(f"reading {path}")
    import av

    if not path.is_file():
        raise FileNotFoundError(f"cannot read {path}: there is no such local file")
    options = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "file"}
    try:
        with av.open(str(path.absolute()), container_options=options) as container:
            if not container.streams.video:
                raise ValueError(f"{path} holds no video")
            yield container
    except av.FFmpegError as error:
        raise ValueError(f"cannot read {path} as a video: {error.strerror}") from error


def start_of(container: "InputContainer") -> float:
    """The time of the first frame, in seconds on the container's clock."""
    stream = container.streams.video[0]
    return float((stream.start_time or 0) * (stream.time_base or 0))
