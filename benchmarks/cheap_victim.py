"""A sentiment model that costs next to nothing."""

CHARGES = dict.fromkeys(["good", "great", "best", "funny", "love", "well", "fine", "charming", "heart"], 1.0)
CHARGES |= dict.fromkeys(["bad", "worst", "dull", "boring", "nothing", "little", "never", "mess", "lacks"], -1.0)


def counts(texts):
    return [[0.1, sum(CHARGES.get(word, 0.0) for word in text.lower().split()) - 1e-3 * len(text)] for text in texts]
