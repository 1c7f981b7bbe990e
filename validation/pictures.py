"""Redraws the README's gallery, and the tutorials' pictures from the blocks on their own pages.

python validation/pictures.py
"""

import contextlib
import io
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

import roadster
from roadster import files
from roadster.present.plots.run_figures import figures
from roadster.present.plots.study_figures import study_figures
from roadster.present.render2d.animation import Film
from roadster.present.render2d.viewport import Viewport
from roadster.present.scene.from_result import scene_from_result
from roadster.present.style import save_figure

DOCS = Path(__file__).resolve().parent.parent / "docs"
BLOCK = re.compile(r"^```(toml|python)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
TILE, FIGURE_WIDTH = (480, 300), 1100  # pixels
# For each example of the gallery: the time that is shown, the span of time that the camera frames, and a zoom.
GALLERY = {
    "gyroscope": (4.8, (0, 6), 1),
    "handbrake-turn": (2.6, (0, 5), 1),
    "rocket": (8.5, (8, 9), 1),
    "coin": (1.35, (0, 4.5), 1),
    "bicycle": (1, (0, 10), 2),
}


def tile(name: str, moment: float, span: tuple[float, float], zoom: int) -> Image.Image:
    """The middle of one frame of an example's animation."""
    scene, (width, height) = scene_from_result(roadster.simulate(name)), TILE
    times = np.linspace(*span, 501)
    frame = Viewport(scene.at(times), times, (zoom * width, zoom * height)).paint(int(times.searchsorted(moment)))
    left, top = (frame.width - width) // 2, (frame.height - height) // 2
    return frame.crop((left, top, left + width, top + height))


def follow(page: str) -> None:
    """Save a tutorial's scenarios and run its Python, in the present folder."""
    names: dict[str, object] = {}
    for language, text in BLOCK.findall((DOCS / page).read_text(encoding="utf-8")):
        if language == "toml":
            files.write_text(Path(text.split()[1]), text)
        else:
            exec(text, names)


def shrunk(figure: Figure) -> Image.Image:
    image = Image.open(save_figure(figure, Path("figure"))[0])
    return image.resize((FIGURE_WIDTH, image.height * FIGURE_WIDTH // image.width), Image.Resampling.LANCZOS)


def pictures() -> Iterator[tuple[str, Image.Image]]:
    for name, shot in GALLERY.items():
        yield f"gallery/{name}", tile(name, *shot)
    yield "gallery/lab", Image.open(DOCS / "lab.png").convert("RGB").resize(TILE, Image.Resampling.LANCZOS)

    for page in sorted(DOCS.glob("tutorial*.md")):
        with contextlib.redirect_stdout(io.StringIO()):
            follow(page.name)
    yield "tutorial/leap", shrunk(figures(roadster.design("leap.toml").result)["strobe"]())
    yield "tutorial/twirl", shrunk(figures(roadster.simulate("twirl.toml"))["strobe-3d"]())
    linkage = figures(roadster.simulate("linkage.toml"))
    yield "tutorial/linkage", shrunk(linkage["strobe"]())
    yield "tutorial/reactions", shrunk(linkage["reactions"]())
    film = Film(scene_from_result(roadster.simulate(roadster.load("pd.toml", {"mass": 1.2}))))
    yield "tutorial/hover", film.frame(len(film) - 1)
    yield "tutorial/gains", shrunk(study_figures(roadster.open_study("gains"))["pass-map"]())


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name, image in pictures():
            with files.atomically(DOCS / f"{name}.png") as draft:
                image.convert("RGB").quantize(255).save(draft, "png", optimize=True)
            print(name, flush=True)


if __name__ == "__main__":
    main()
