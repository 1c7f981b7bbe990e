"""The talk as a video: each slide for its time, its animations playing, its notes as subtitles, and any voices."""

import re
import textwrap
import wave
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from pptx import Presentation

from roadster.files import atomically, write_text
from roadster.present import style
from roadster.present.report.content import Animation, Slide
from roadster.present.report.ffmpeg import run_ffmpeg
from roadster.present.report.picture_files import playing_time
from roadster.present.report.slide_images import painted
from roadster.present.report.voice import SAMPLE_RATE, Recording
from roadster.present.scene.camera import FRAMES_PER_SECOND

_FAILURE = "talk.mp4: ffmpeg did not finish it", "Check the free space."
_ENCODING = "-c:v libx264 -preset superfast -crf 22 -g 250 -pix_fmt yuv420p"
_SUBTITLE_LINE = 48  # letters


def _cues(text: str) -> Iterator[str]:
    """A sentence at a time, in at most two lines. Players would take tags and braces for formatting."""
    text = style.plain(text, 100_000).translate(str.maketrans("<>{}", "\u2039\u203a()"))
    for sentence in re.split(r"(?<=[.!?]) +", text.strip()):
        parts = -(-len(sentence) // (2 * _SUBTITLE_LINE - 10)) or 1
        for part in textwrap.wrap(sentence, len(sentence) // parts + 10):
            yield textwrap.fill(
                part, _SUBTITLE_LINE if len(part) <= _SUBTITLE_LINE else len(part) // 2 + 8, max_lines=3
            )


def _stamp(seconds: float) -> str:
    whole, thousandths = divmod(round(1000 * seconds), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02},{thousandths:03}"


def subtitles(talk: Sequence[Slide], recordings: Mapping[int, Recording]) -> str:
    """As SubRip text. Within a slide, each cue has a share of the speaking time by its length."""
    entries: list[str] = []
    start = 0.0
    for number, slide in enumerate(talk, 1):
        cues, now = list(_cues(slide.speech)), start
        for cue in cues:
            length = recordings.get(number, slide).seconds * len(cue) / sum(map(len, cues))
            entries.append(f"{len(entries) + 1}\n{_stamp(now)} --> {_stamp(now + length)}\n{cue}\n")
            now += length
        start += slide.seconds
    return "\n".join(entries)


def _write_part(deck: object, number: int, slide: Slide, scratch: Path) -> None:
    """An animation plays as many whole times as fit, and then rests on its last frame."""
    image, moving = painted(deck, number, slide)
    image.save(scratch / "slide.bmp")
    inputs: list[str | Path] = ["-framerate", str(FRAMES_PER_SECOND), "-i", "slide.bmp"]
    graph = ["sws_flags=area+accurate_rnd+full_chroma_int", "[0]format=yuv420p,loop=-1:1[v0]"]
    for index, (picture, (left, top, width, height)) in enumerate(moving, 1):
        plays = max(1, int(slide.seconds / max(playing_time(picture), 0.1) + 1e-6))
        inputs += ["-ignore_loop", "1", "-stream_loop", str(plays - 1), "-i", picture.path.absolute()]
        frames = f"fps={FRAMES_PER_SECOND}"
        if isinstance(picture.source, Animation):  # Each play opens with a frame that is meant for print.
            each = round(playing_time(picture) * FRAMES_PER_SECOND)
            frames += f",select='mod(n,{each})',setpts=N/{FRAMES_PER_SECOND}/TB"
        graph.append(f"[{index}]scale={width}:{height},format=yuv420p,{frames}[g{index}]")
        graph.append(f"[v{index - 1}][g{index}]overlay={left}:{top}[v{index}]")
    options = f"-map [v{len(moving)}] -r {FRAMES_PER_SECOND} -frames:v {round(slide.seconds * FRAMES_PER_SECOND)}"
    outputs = f"{options} {_ENCODING} part-{number}.mp4".split()
    run_ffmpeg([*inputs, "-filter_complex", ";".join(graph), *outputs], *_FAILURE, scratch)


def _write_sound(talk: Sequence[Slide], recordings: Mapping[int, Recording], path: Path) -> None:
    with wave.open(str(path), "wb") as sound:
        sound.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        for number, slide in enumerate(talk, 1):
            count, said = round(slide.seconds * SAMPLE_RATE), b""
            if number in recordings:
                with wave.open(str(recordings[number].decoded)) as recording:
                    said = recording.readframes(count)
            sound.writeframes(said.ljust(2 * count, b"\0"))


def write_video(
    talk: Sequence[Slide],
    recordings: Mapping[int, Recording],
    folder: Path,
    scratch: Path,
    progress: Callable[[float, str], object],
) -> None:
    """Write talk.mp4 and talk.srt, from the folder's deck."""
    deck, total, done = Presentation(str(folder / "report.pptx")), sum(slide.seconds for slide in talk), 0.0
    for number, slide in enumerate(talk, 1):
        progress(done / total, f"slide {number}")
        _write_part(deck, number, slide, scratch)
        done += slide.seconds
    (scratch / "parts.txt").write_text("".join(f"file part-{number}.mp4\n" for number in range(1, len(talk) + 1)))
    inputs: list[str | Path] = ["-f", "concat", "-i", "parts.txt"]
    outputs = "-c:v copy -movflags +faststart -f mp4"
    if recordings:
        _write_sound(talk, recordings, scratch / "sound.wav")
        inputs, outputs = [*inputs, "-i", "sound.wav"], f"{outputs} -c:a aac -b:a 96k"
    write_text(folder / "talk.srt", text := subtitles(talk, recordings))
    if text:
        inputs += ["-i", (folder / "talk.srt").absolute()]
        outputs += " -c:s mov_text -disposition:s:0 default"
    streams = [word for index in range(inputs.count("-i")) for word in ("-map", str(index))]
    with atomically(folder / "talk.mp4") as draft:
        run_ffmpeg([*inputs, *streams, *outputs.split(), draft.absolute()], *_FAILURE, scratch)
