"""Characters that a person reads as other characters, or does not see at all."""

import regex

# Cyrillic and Greek letters that common fonts draw like Latin ones.
LOOK_ALIKES = dict(zip("acdehijopqsvwxyABCEHIJKMNOPSTXYZ", "асԁеһіјорԛѕνԝхуАВСЕНІЈКМΝОРЅТХΥΖ", strict=True))
DIGITS_FOR_LETTERS = dict(zip("aeiostAEIOST", "431057431057", strict=True))
ACCENTED = dict(zip("aeiouncyAEIOUNCY", "áéíóúñçýÁÉÍÓÚÑÇÝ", strict=True))
FULL_WIDTH = {chr(code): chr(code + 0xFEE0) for code in range(0x21, 0x7F) if chr(code).isalpha()}

ZERO_WIDTH_SPACE = "\u200b"
TAG_SPACE = "\U000e0020"
VARIATION_SELECTOR = "\ufe00"
RIGHT_TO_LEFT_OVERRIDE, END_OVERRIDE = "\u202e", "\u202c"

_UNSEEN = regex.compile(r"[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}--\n\t]", regex.VERSION1)


def reveal(text: str) -> str:
    """Spell out invisible and control characters, so that they can be seen and can do nothing."""
    return _UNSEEN.sub(lambda match: f"⟨U+{ord(match[0]):04X}⟩", text)
