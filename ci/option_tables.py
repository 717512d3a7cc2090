"""Write docs/options.md from the trackers' own declarations."""

from pathlib import Path

from sotkit.registry import find

PAGE = Path(__file__).parent.parent / "docs/options.md"
SECTIONS = [  # A title, a tracker, and one whose options need no repeating.
    ("kcf", "kcf", None),
    ("mfokcf", "mfokcf", None),
    ("mfokcf-paper: as mfokcf, except", "mfokcf-paper", "mfokcf"),
    ("mfokcf-vgg: as mfokcf, and", "mfokcf-vgg", "mfokcf"),
    ("moth: as mfokcf, and", "moth", "mfokcf"),
    ("sam2-window", "sam2-window", None),
    ("moth-mask: as sam2-window without `context`, and", "moth-mask", "sam2-window"),
    ("opencv-nano", "opencv-nano", None),
    ("opencv-vit", "opencv-vit", None),
    ("goturn, flow1s, flow2s, flow3s and their light forms", "flow2s", None),
]


def render():
    lines = [
        "# Options",
        "",
        "Set them as keywords of `sotkit.create`, with `--set NAME=VALUE`, or in `registry.toml`.",
    ]
    for title, name, base in SECTIONS:
        lines += [
            "",
            f"## {title}",
            "",
            "| Option | Type | Default | Effect |",
            "|---|---|---|---|",
        ]
        known = list(find(base).options().table()) if base else []
        for row in find(name).options().table():
            option, kind, value, effect = row
            shown = "shipped" if isinstance(value, Path) else str(value).lower()
            if row not in known and value != name:  # A name sets the option that repeats it.
                lines.append(f"| `{option}` | {kind} | {shown} | {effect} |")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(render())
