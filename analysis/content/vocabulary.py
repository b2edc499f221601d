"""What the object detector is asked for, and how sure it must be."""

from dataclasses import dataclass

from gazemix.analysis.content.things import ANIMALS, FACES, FURNITURE, OBJECTS, PEOPLE, TEXT


@dataclass(frozen=True)
class Kind:
    """Words whose finds go to one factor.

    The detector's scores are not alike between kinds. A box needs the `least` score, and the `rivalry` share of the
    best score that any word gives it. The `sure` score is a confidence of 1. Without a `name`, a thing is named
    by its best word.
    """

    factor: str
    words: tuple[str, ...]
    least: float
    sure: float
    rivalry: float = 0.7
    name: str = ""


def _words(listed: str) -> tuple[str, ...]:
    return tuple(listed.split(", "))


FACE = Kind(FACES, _words("human face, face, man's face, woman's face, child's face"), 0.1, 0.4, name="face")
PERSON = Kind(PEOPLE, _words("person, man, woman, child, baby, people"), 0.12, 0.6, name="person")
HAND = Kind(PEOPLE, _words("hand, human hand"), 0.08, 0.3, 0.8, "hand")
ANIMAL = Kind(
    ANIMALS,
    _words(
        "animal, dog, cat, bird, horse, cow, sheep, elephant, bear, zebra, giraffe, monkey, fish, insect, duck, "
        "lion, deer, rabbit, pig, squirrel, butterfly"
    ),
    0.15,
    0.7,
    0.9,
)
WRITING = Kind(
    TEXT,
    _words("text, word, words, letters, writing, lettering, number, numbers, printed text"),
    0.008,
    0.05,
    0.5,
    "text",
)
OBJECT = Kind(
    OBJECTS,
    _words(
        "object, toy, ball, bottle, cup, glass, bowl, plate, pot, knife, spoon, book, paper, phone, camera, laptop, "
        "screen, television, keyboard, remote control, clock, lamp, candle, vase, flower, potted plant, bag, box, "
        "basket, umbrella, tool, musical instrument, racket, bat, skateboard, surfboard, kite, frisbee, flag, statue, "
        "stuffed animal, picture, mirror, pillow, towel, appliance, machine, traffic light, street light, "
        "fire hydrant, trash can, sink, toilet, faucet, balloon, pen, microphone, jewelry, "
        "food, fruit, vegetable, cake, bread, pizza, sandwich, meat, drink, "
        "car, truck, bus, bicycle, motorcycle, boat, airplane, train, "
        "sign, street sign, poster, banner, license plate, logo, label, building, house, tower, bridge"
    ),
    0.06,
    0.6,
)
FURNISHING = Kind(OBJECTS, FURNITURE, 0.1, 0.6, 0.9)
KINDS = (FACE, WRITING, PERSON, ANIMAL, HAND, OBJECT, FURNISHING)
# Within a body that was found, a low score is enough to tell where its head is.
HEADS = {
    PERSON: (*FACE.words, "head", "human head"),
    ANIMAL: (
        *FACE.words,
        "head",
        *_words("animal's face, animal's head, dog's face, cat's face, bird's head"),
    ),
}
# These are asked for only so that they are not taken for something else.
_NO_THINGS = _words(
    "hair, eye, nose, mouth, arm, leg, foot, shirt, jacket, trousers, dress, shoe, hat, glasses, helmet, shorts, "
    "glove, wheel, pole, fence, sky, cloud, grass, ground, floor, wall, ceiling, water, road, tree, bush, leaves, "
    "mountain, rock, sand, snow, shadow, texture, pattern, noise, background, curtain, carpet, brick, gravel, stripe"
)
WORDS = tuple(dict.fromkeys(sum((*(kind.words for kind in KINDS), *HEADS.values(), _NO_THINGS), ())))
