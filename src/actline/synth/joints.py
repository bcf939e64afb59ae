"""Finding the joints that the figure needs among a skeleton's names."""

import re
from collections.abc import Mapping, Sequence

from actline.core.errors import ActlineError
from actline.core.files import PathLike
from actline.core.settings import read_config
from actline.formats.mocap.take import Take

JointNames = Mapping[str, Sequence[str]]

SIDES = ("left", "right")
# From the trunk outwards. Earlier names win: Mixamo's "shoulder" is a collar bone, and its "arm" is the shoulder.
_LIMBS = (
    {
        "hip": ("upleg", "upperleg", "thigh", "thighbend", "femur", "hip", "leg"),
        "knee": ("lowerleg", "lowleg", "shin", "calf", "tibia", "knee", "leg"),
        "ankle": ("ankle", "foot"),
        "toe": ("toebase", "toes", "toe", "toe0", "ball", "forefoot", "foot"),
    },
    {
        "shoulder": ("upperarm", "uparm", "humerus", "shldr", "shldrbend", "arm", "shoulder"),
        "elbow": ("forearm", "forearmbend", "lowerarm", "lowarm", "radius", "elbow"),
        "wrist": ("wrist", "hand"),
    },
)
JOINTS = ("head", *(f"{side}_{part}" for side in SIDES for limb in _LIMBS for part in limb))
_OPTIONAL = ("head", "left_toe", "right_toe")
_RIG_PREFIX = re.compile(r"^(.*:|mixamorig\d*|bip\d+|character\d*|cc_base|def(?=[-_])|[fm]_avg)")


def read_joint_names(path: PathLike | None) -> JointNames:
    """Reads a TOML file that gives, for our joints, one or several names that skeletons use."""
    names = {key: value if isinstance(value, list) else [value] for key, value in read_config(path).items()}
    for key, values in names.items():
        if key not in JOINTS or not all(isinstance(value, str) for value in values):
            raise ActlineError(
                f"{path}: '{key}' must be one of {', '.join(JOINTS)}, and its value a name in quotes or a list of them."
            )
    return names


def find_joints(take: Take, given: JointNames) -> dict[str, int]:
    """Returns the index in a take of each of `JOINTS`; the head and the toes may be absent."""
    exact = {name.casefold(): index for index, name in enumerate(take.names)}
    plain = {re.sub(r"[^a-z0-9]", "", _RIG_PREFIX.sub("", name)): index for name, index in reversed(exact.items())}
    found: dict[str, int] = {}

    def find(joint: str, usual: Sequence[str], above: int | None) -> None:
        candidates = [exact.get(name.casefold()) for name in given.get(joint, ())] + [plain.get(n) for n in usual]
        for index in candidates:
            if index is not None and index not in found.values() and _is_below(take, index, above):
                found[joint] = index
                return

    find("head", ["head"], None)
    for side in SIDES:
        for limb in _LIMBS:
            above = None
            for part, words in limb.items():
                find(f"{side}_{part}", [n for w in words for s in (side, side[0]) for n in (s + w, w + s)], above)
                above = found.get(f"{side}_{part}", above)
    if missing := [joint for joint in JOINTS if joint not in found and joint not in _OPTIONAL]:
        unused = [name for index, name in enumerate(take.names) if name and index not in found.values()]
        raise ActlineError(
            f"no joint was found for {', '.join(missing)}. The skeleton's other joints are {', '.join(unused)}. "
            f'Name the missing ones in a TOML file, in lines such as {missing[0]} = "its name", and pass --joints FILE.'
        )
    return found


def _is_below(take: Take, joint: int, above: int | None) -> bool:
    while above is not None and joint > above:
        joint = take.parents[joint]
    return above is None or joint == above
