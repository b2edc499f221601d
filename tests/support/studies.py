"""Change a study file as a user would."""

import re


def edit(folder, old, new):
    file = folder / "study.toml"
    text = file.read_text("utf-8")
    assert old in text
    file.write_text(text.replace(old, new, 1), "utf-8")


def configure(folder, section, /, **values):
    """Set keys of one section to values written as TOML."""
    file = folder / "study.toml"
    text = file.read_text("utf-8")
    found = re.search(rf"^\[{re.escape(section)}\].*\n((?:(?!\[).*\n)*)", text, re.MULTILINE)
    body = found[1] if found else ""
    for key, value in values.items():
        body = f"{key} = {value}\n" + re.sub(rf"^{key} =.*\n", "", body, flags=re.MULTILINE)
    text = text[: found.start(1)] + body + text[found.end(1) :] if found else f"{text}\n[{section}]\n{body}"
    file.write_text(text, "utf-8")
