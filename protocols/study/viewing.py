"""The `[viewing]` section: blocks of trials, and the groups that go through them."""

import re
from collections.abc import Collection, Iterator
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainValidator,
    SerializeAsAny,
    SerializerFunctionWrapHandler,
    ValidationInfo,
    field_validator,
    model_serializer,
)

from gazemix.protocols.base import Colour, Degrees, Frozen, Name
from gazemix.protocols.errors import suggest
from gazemix.protocols.limits import MAX_PARTICIPANTS, MAX_TRIALS, MAX_VISITS
from gazemix.protocols.study.material import Material, Mistake, match_pictures, require
from gazemix.protocols.study.words import Pages, Text, known_key
from gazemix.protocols.text import canonical

CLICK = "click"
SIDES = ("left", "right")  # In a trial of two pictures, the answers with these names choose one.
ONE_GROUP = "all"
Order = Literal["fixed", "shuffled", "counterbalanced"]
Duration = Annotated[float, Field(gt=0, le=3600)]
_MOST_MISTAKES = 10


def _named_keys(keys: object) -> object:
    """Take `"old=f, new=j"`, `"f j"` or `["f", "j"]`. A key without a name is its own answer."""
    if isinstance(keys, str):
        keys = re.split(r"[,;]" if "=" in keys else r"[,;\s]+", keys)
    if not isinstance(keys, list | tuple):
        return keys
    parts = [str(each).rpartition("=") for each in keys if str(each).strip()]
    return {(name or key).strip(): key.strip() for name, _, key in parts}


def _box(box: tuple[float, float, float, float]) -> tuple[float, float, float, float]:
    if not (box[0] < box[2] and box[1] < box[3]):
        raise ValueError("a target is left, top, right, bottom, with right and bottom the larger.")
    return box


AnswerKey = Annotated[str, AfterValidator(lambda name: CLICK if name.lower() == CLICK else known_key(name))]
Box = Annotated[tuple[float, float, float, float], AfterValidator(_box)]


class TrialSettings(Frozen):
    """What a block says of all its trials, and a trial may say of itself. None leaves it to the level above."""

    task: Name | None = None
    question: Name | None = None
    cue: Text | None = None
    cue_picture: Name | None = None
    cue_s: Duration | None = None
    exposure_s: Duration | None = None
    keys: Annotated[dict[Name, AnswerKey], BeforeValidator(_named_keys)] | None = None
    prompt: Text | None = None
    answer: Name | None = None
    answer_after: bool | None = None
    deadline_s: Duration | None = None
    swap_sides: bool | None = None
    practice: bool | None = None
    plugin: Name | None = None
    group: Name | None = None
    visit: Annotated[int, Field(ge=1, le=MAX_VISITS)] | None = None
    conditions: dict[Name, str] = Field(default_factory=dict)


class View(TrialSettings):
    """One trial, or one for each picture that matches a pattern such as `street-*`."""

    picture: Name | None = None
    second: Name | None = None
    target_box: Box | None = None
    row: int | None = Field(default=None, exclude=True)  # In the block's table.

    @model_serializer(mode="wrap")
    def _briefly(self, serialise: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """Every log holds every trial, so what is not set is left out."""
        given = {name: value for name, value in serialise(self).items() if value not in (None, {})}
        return {"picture": self.picture, "question": self.question} | given

    def right_answer(self) -> str | None:
        """Return the name in `keys` that `answer` stands for: by that name, its key, or the picture on its side."""
        if self.answer is None:
            return None
        keys, wanted = self.keys or {}, self.answer.casefold()
        sides = zip(SIDES, (self.picture, self.second), strict=True) if self.second else ()
        spellings = [*((name, name) for name in keys), *keys.items(), *(s for s in sides if s[0] in keys)]
        return next((name for name, spelling in spellings if (spelling or "").casefold() == wanted), None)


class Block(TrialSettings):
    """Instructions, then trials: those listed, or the rows of `table`, which the loader puts into `trials`."""

    instructions: Pages = ()
    trials: tuple[View, ...] = Field(default=(), max_length=MAX_TRIALS)
    table: str | None = None
    order: Order = "shuffled"
    size_deg: tuple[Degrees, Degrees] | None = None
    feedback: tuple[Text, Text] | None = None  # After a right answer, and after a wrong one.

    def views(self, pictures: Collection[str], group: str, visit: int) -> list[View]:
        """Return the trials of one group and visit, each with the block's settings filled in and one picture."""
        own = (view for view in map(self.completed, self.trials) if view.group in (None, group))
        return [each for view in own if view.visit in (None, visit) for each in expand(view, pictures)]

    def completed(self, view: View) -> View:
        defaults = {
            name: getattr(self, name) for name in TrialSettings.model_fields if getattr(view, name) is None
        }
        return view.model_copy(update=defaults | {"conditions": self.conditions | view.conditions})


def expand(view: View, pictures: Collection[str], place: str = "[viewing]") -> list[View]:
    """Replace a pattern by the pictures that it matches."""
    if view.picture is None:
        return [view]
    return [
        view.model_copy(update={"picture": name}) for name in match_pictures(view.picture, pictures, place)
    ]


def _block_or_view(item: object) -> View | str:
    return canonical(item) if isinstance(item, str) else View.model_validate(item)


Group = tuple[Annotated[SerializeAsAny[View | str], PlainValidator(_block_or_view)], ...]


class SessionBlock(NamedTuple):
    """A block with the trials that it has in one session."""

    name: str | None
    block: Block
    practice: list[View]
    main: list[View]


class Viewing(Frozen):
    """A session is the `warm_up` trials and then its group's blocks. A group that lists trials is one block."""

    size_deg: tuple[Degrees, Degrees] = (30.0, 23.0)
    gap_deg: float = Field(default=2.0, ge=0, le=90)
    background: Colour = (0, 0, 0)
    cue_s: Duration = 1.5
    cue_size_deg: Degrees = 5.0
    dot_s: float = Field(default=0.5, ge=0, le=60)
    dot_radius_deg: Degrees = 2.0
    dot_timeout_s: Duration = 5.0
    exposure_s: Duration = 8.0
    break_every: int = Field(default=40, ge=1)
    participants_per_group: int = Field(default=20, ge=1, le=MAX_PARTICIPANTS)
    order: Order = "fixed"
    warm_up: tuple[View, ...] = ()
    blocks: dict[Name, Block] = Field(default_factory=dict)
    groups: dict[Name, Group] = Field(default_factory=dict, validate_default=True)

    @field_validator("groups")
    @classmethod
    def _one_group_by_default(cls, groups: dict[str, Group], info: ValidationInfo) -> dict[str, Group]:
        return groups or {ONE_GROUP: tuple(info.data.get("blocks", ()))}

    def blocks_of(self, group: str) -> list[tuple[str | None, Block]]:
        """Return a group's blocks with their names. The warm-up, and a group's own list of trials, have none."""
        items = self.groups[group]
        warm_up = Block(trials=self.warm_up, order="fixed", practice=True)
        if listed := tuple(item for item in items if isinstance(item, View)):
            return [(None, warm_up), (None, Block(trials=listed, order="counterbalanced"))]
        return [(None, warm_up), *((name, self.blocks[name]) for name in items if isinstance(name, str))]

    def session(self, pictures: Collection[str], group: str, visit: int = 1) -> list[SessionBlock]:
        """Return a session's blocks and trials, in the order of the study file."""
        found = [(name, block, block.views(pictures, group, visit)) for name, block in self.blocks_of(group)]
        return [
            SessionBlock(name, block, [v for v in views if v.practice], [v for v in views if not v.practice])
            for name, block, views in found
            if views
        ]

    def all_keys(self) -> set[str]:
        """Return every key that answers a trial."""
        lists = (
            self.warm_up,
            *self.groups.values(),
            self.blocks.values(),
            *(b.trials for b in self.blocks.values()),
        )
        return {
            key
            for own in lists
            for each in own
            if not isinstance(each, str)
            for key in (each.keys or {}).values()
        }

    def task_of(self, name: str | None, view: View) -> str | None:
        """Name a trial's condition in the results: its task, or else its question, or else its block.

        A question that several blocks ask, as one about confidence may be, does not tell them apart.
        """
        asking = sum(block.question == view.question and not block.practice for block in self.blocks.values())
        return view.task or (view.question if view.question and (asking < 2 or not name) else name)

    def check(self, material: Material) -> None:
        """Raise `Mistake` where a group, block or trial names something that the study lacks."""
        lists = {"[viewing] warm_up": Block(trials=self.warm_up)}
        for name, items in self.groups.items():
            place, views = f"[viewing.groups] {name}", tuple(item for item in items if isinstance(item, View))
            if not items:
                raise Mistake(place, "the group is empty. Give it a picture, or add [viewing.blocks.NAME].")
            if 0 < len(views) < len(items):
                raise Mistake(place, "list either blocks or trials, not both.")
            for item in items:
                if isinstance(item, str):
                    require(item, self.blocks, "block", place)
            lists[place] = Block(trials=views)
        for name, block in self.blocks.items():
            lists[place := f"[viewing.blocks.{name}]"] = block
            if not block.trials:
                raise Mistake(place, "the block has no trials. Give it `trials` or a `table`.")
            if not any(name in items for items in self.groups.values()):
                raise Mistake(place, "no group has this block. Name it in [viewing.groups], or remove it.")
        mistakes = dict.fromkeys(
            text for at, block in lists.items() for text in self._mistakes(at, block, material)
        )
        if mistakes:
            more = [f"And {len(mistakes) - _MOST_MISTAKES} more."] * (len(mistakes) > _MOST_MISTAKES)
            raise Mistake("", "\n".join([*list(mistakes)[:_MOST_MISTAKES], *more]))

    def _mistakes(self, place: str, block: Block, material: Material) -> Iterator[str]:
        for listed in block.trials:
            own = f"{block.table}, row {listed.row}" if listed.row else place
            try:
                for view in expand(block.completed(listed), material.pictures, own):
                    self._check_view(view, material, own)
            except Mistake as mistake:
                yield str(mistake)

    def _check_view(self, view: View, material: Material, place: str) -> None:
        if view.picture is None and view.plugin is None:
            raise Mistake(place, "a trial needs a `picture`.")
        for picture in filter(None, (view.second, view.cue_picture)):
            require(picture, material.pictures, "picture", place)
        if view.group is not None:
            require(view.group, self.groups, "group", place)
        if view.question is not None:
            require(view.question, material.questions, "question", place)
            if not material.questions[view.question].rate:
                raise Mistake(f"[questions.{view.question}]", "add `rate`, its wording for viewing.")
        keys = view.keys or {}
        needs = {
            "`keys`": (keys, ("answer", "answer_after", "deadline_s", "prompt")),
            "a `second` picture": (view.second, ("swap_sides",)),
        }
        for what, (present, settings) in needs.items():
            if not present and (idle := [name for name in settings if getattr(view, name)]):
                raise Mistake(place, f"`{idle[0]}` has no effect without {what}.")
        if view.second and (view.plugin or view.target_box or view.second == view.picture):
            raise Mistake(
                place, "a trial of two pictures needs two different ones, and has no plug-in or target."
            )
        # A click on the right picture is told from one on the left by where it falls.
        used = [key for name, key in keys.items() if not (view.second and (name, key) == ("right", CLICK))]
        for key in keys.values():
            if key in material.reserved_keys:
                raise Mistake(
                    place, f"the key {key!r} is [keys] {material.reserved_keys[key]}. Change one of them."
                )
            if used.count(key) > 1:
                raise Mistake(place, f"the key {key!r} gives two answers. Choose another for one of them.")
        if view.answer is not None and view.right_answer() is None:
            raise Mistake(
                place, f"no key gives the right answer {view.answer!r}. {suggest(view.answer, keys)}"
            )
