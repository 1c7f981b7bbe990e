"""Write a motion as one web page that plays in 3D and needs no network."""

import os
from html import escape
from pathlib import Path

import numpy as np

from roadster.files import write_text
from roadster.present import style
from roadster.present.render3d.recorder import Recorder
from roadster.present.render3d.viser_scene import ViserScene
from roadster.present.scene import Scene
from roadster.present.scene.camera import FRAMES_PER_SECOND, playback, round_step

SMOOTHING = 2  # frames for each of a film's, so that half speed still looks fluid
MOST_POSES = 10_000  # frames times bodies: a crowd gets fewer frames, and not a huge file
# The browser itself then refuses any request that leaves the page.
_POLICY = "default-src 'unsafe-inline' 'unsafe-eval' data: blob:"
_CARD = (
    "position:fixed;right:10px;top:10px;z-index:5;max-width:min(290px,60vw);padding:8px 12px;border-radius:6px;"
    f"pointer-events:none;background:#ffffffd9;color:{style.tint(style.INK)};font:13px/1.5 system-ui,sans-serif"
)
# The player pauses on the space bar, but so does its button once that has the focus, and the two cancel. Its time
# box seeks at each keystroke and rounds what was typed so far, so it is told only of the finished entry.
_KEYS = """<script>
const isTime = (event) => event.target.matches?.(".mantine-NumberInput-input");
let typing = false;
function seek(event) {
  if (!isTime(event)) return;
  event.stopPropagation();  // On losing the focus, it would go to the time as rounded.
  if (typing) event.target.dispatchEvent(new Event("input", { bubbles: true }));
  typing = false;
}
const on = (kind, listener) => window.addEventListener(kind, listener, true);
on("keydown", (event) => {
  if (event.code === "Space") event.preventDefault();
  if (event.key === "Enter") seek(event);
  if (event.code === "Space" || (event.key === "Enter" && isTime(event))) document.activeElement.blur();
});
on("focusin", (event) => {
  if (!isTime(event)) return;
  document.querySelector("button:has(.tabler-icon-player-pause-filled)")?.click();
});
on("input", (event) => {
  if (!isTime(event) || !event.isTrusted) return;
  typing = true;
  event.stopPropagation();
});
on("focusout", seek);
</script>"""


def legend_html(scene: Scene) -> str:
    """The colour of each kind of force, and their common scale."""
    names = {"resultant": "total thrust (dashed)"}
    entries = [
        f'<span style="white-space:nowrap"><b style="color:{style.tint(style.FORCE_COLORS[kind])}">&#10142;</b> '
        f"{names.get(kind, kind)}</span>"
        for kind in dict.fromkeys(arrow.kind for arrow in scene.arrows)
    ]
    if entries and scene.force_scale > 0:
        metres = round_step(0.3 * scene.radius)
        force = style.newtons(float(f"{metres / scene.force_scale:.3g}"))
        entries.append(f'<span style="white-space:nowrap">({metres:g} m of arrow is {force})</span>')
    return " &nbsp;".join(entries)


def _card(scene: Scene, caption: str, pace: str) -> str:
    lines = [f'<b style="font-size:17px">{escape(style.plain(scene.title))}</b>', escape(caption)]
    if scene.crash is not None:
        lines.append(f'<b style="color:{style.tint(style.FAIL)}">{escape(scene.crash.text)}</b>')
    hint = f"{scene.t[0]:g} to {scene.t[-1]:g} s, {pace}. Drag to orbit, scroll to zoom, space to pause."
    lines += [legend_html(scene), f'<span style="color:{style.tint(style.MUTED)}">{hint}</span>']
    return f'<div id="caption" style="{_CARD}">{"<br>".join(filter(None, lines))}</div>'


def write_replay(scene: Scene, path: str | os.PathLike[str]) -> Path:
    """Write the page, and return its path."""
    film, pace = playback(scene.t)
    seconds = (len(film) - 1) / FRAMES_PER_SECOND
    # Ten pieces of cord take about the room of one pose.
    pieces = sum(len(group.segments(0, scene.linkage.down)) for group in scene.linkage.cords) if scene.linkage else 0
    count = (
        min(
            SMOOTHING * (len(film) - 1),
            max(10, MOST_POSES // (sum(1 + len(a.wheels) for a in scene.actors) + pieces // 10)),
        )
        + 1
    )
    times = np.linspace(film[0], film[-1], count)
    recorder = Recorder()
    view3d = ViserScene(recorder.scene)
    view3d.stage(scene.at(times))
    view3d.point(recorder.camera)
    # The player's own counter shows the run's time only in real time from zero.
    view3d.clock = bool(abs(film[-1] - seconds) > 1 / FRAMES_PER_SECOND or film[0])
    for frame in range(count):
        view3d.show(frame)
        recorder.tape.insert_sleep(seconds / max(1, count - 1))
    head = f'<head><meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
    page = recorder.tape.as_html().replace("<head>", head, 1)
    page = page.replace("<title>Viser</title>", f"<title>{escape(style.plain(scene.title))}</title>", 1)
    before, end, after = page.rpartition("</body>")
    write_text(path, before + _card(view3d.frames, view3d.caption, pace) + _KEYS + end + after)
    return Path(path)
