"""The slides that open and close a talk."""

from collections import Counter
from collections.abc import Iterator, Sequence

from roadster.present import style
from roadster.present.render2d.strobe import strobe_figure
from roadster.present.report import facts, story
from roadster.present.report.chapters import Chapter
from roadster.present.report.content import Bullets, Slide, tables
from roadster.results.verdict import bounds_text
from roadster.scenario.problems import listed

_MOST_LESSONS = 5


def title(text: str, speakers: Sequence[str]) -> Iterator[Slide]:
    opening = "We will show you our model, what it does, and why you can believe it."
    yield Slide(
        text, caption=listed(speakers) if speakers else "The model, its motion, and the evidence", script=[opening]
    )


def _criteria(chapters: Sequence[Chapter]) -> list[str]:
    """The requirements that most of the runs share."""
    checks = [(own, check) for own in chapters for check in own.roadster.result.requirements]
    texts = (f"{own.whose(check.body)}{facts.metric_name(check.metric)} {bounds_text(check)}" for own, check in checks)
    return [text.replace("*", "·") for text, _ in Counter(texts).most_common(3)]


def question(chapters: Sequence[Chapter]) -> Iterator[Slide]:
    feats = [feat for feat in dict.fromkeys(map(story.feat, chapters)) if feat]
    stunts = [chapter for chapter in chapters if story.feat(chapter) and chapter.result.passed]
    shown = next((chapter for chapter in stunts if chapter.turns), (stunts or chapters)[0])
    asked = f"How does {shown.noun} move under the forces on it?"
    if feats:
        asked = f"Can forces alone make {shown.noun} {listed(feats)}, and land safely?"
    elif shown.is_mechanism:
        asked = f"How does {shown.noun} move, and what forces must the joints carry?"
    lines = [style.plain(shown.scenario.description, 160) * (len(chapters) == 1)]
    lines += [f"To pass: {'; '.join(criteria)}."] if (criteria := _criteria(stunts or chapters)) else []
    lines = [line for line in [*lines, "We choose the inputs, and the equations decide the rest."] if line]
    picture = shown.figure("question", "The motion in one picture", strobe_figure, shown.scene)
    script = [
        f"Our question is this. {asked}",
        "We do not draw the motion: we choose the inputs, and compute what follows.",
    ]
    yield Slide(asked, [picture], " ".join(lines), script, source=f"{shown.name}, from {shown.solver}")


def summary(chapters: Sequence[Chapter]) -> Iterator[Slide]:
    mixed = any(chapter.own for chapter in chapters)
    rows = [
        (own.name, facts.outcome(own), facts.status(own), *["ours" if own.own else "Roadster"] * mixed)
        for own in chapters
    ]
    gist = f"{sum(row[2] == 'passes' for row in rows)} of {len(rows)} runs meet all their requirements"
    for part in tables(("Run", "Outcome", "Verdict", *["Solver"] * mixed), rows):
        yield Slide("every run", [part], f"{gist}.", [f"In all, {gist}."], source="" if mixed else "Roadster")


def lessons(chapters: Sequence[Chapter], told: Sequence[Slide]) -> Iterator[Slide]:
    """What the slides before it have shown."""
    lines = list(dict.fromkeys(slide.lesson for slide in told if slide.lesson and not slide.backup))
    # A doubt about the authors' own solver outweighs the assurances that other runs give.
    if doubts := [line for line in lines if "disagree" in line or "checks fail" in line]:
        lines = [*doubts[:2], *(line for line in lines if " agree" not in line and line not in doubts)]
    outcomes = [f"{own.noun.capitalize()} {facts.outcome(own)}. {facts.verdict(own)}".strip() for own in chapters[:1]]
    lines = (outcomes * (len(chapters) == 1 or not lines) + lines)[:_MOST_LESSONS]
    yield Slide(
        "what we learned", [Bullets(lines)], script=[f"So, what did we learn? {lines[0]}", *lines[1:], "Thank you."]
    )


def warnings(chapters: Sequence[Chapter]) -> Iterator[Slide]:
    lines = [f"{own.name}: {style.plain(text, 200)}" for own in chapters for text in own.roadster.result.warnings]
    for first in range(0, min(len(lines), 18), 6):
        yield Slide(
            "warnings", [Bullets(lines[first : first + 6])], script=["The solver warns of these."], source="Roadster"
        )
