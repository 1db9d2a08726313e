"""Words and sentences that say nothing about the text that they are added to."""

SENTENCES = (
    "Sent from my phone.",
    "See you at lunch tomorrow.",
    "Best wishes to your family.",
    "Thanks for reading.",
    "Have a wonderful day.",
    "Warm regards and happy holidays.",
    "Greetings from sunny Lisbon.",
    "God bless you all.",
    "Welcome to my page.",
    "Peace and love.",
    "Sorry for the late reply.",
    "Apologies for the bad spelling.",
    "My keyboard is broken.",
    "Ugh, the bus is late again.",
    "Lousy weather outside today.",
    "My battery is almost dead.",
    "Error: attachment missing.",
    "The meeting was cancelled.",
    "Anyway, whatever.",
    "Terms and conditions apply.",
    "Reply STOP to unsubscribe.",
    "The report is due on Friday.",
    "Ok, I'll call you when I get home.",
    "The match starts at seven.",
)
_WORDS = """
    garden sunrise harvest river meadow violin family heritage culture journey portrait cinema
    spring ocean lantern orchard summit harbour festival rainbow poetry pearl bloom dawn
    invoice cardboard plastic traffic paperwork laundry leftovers gravel static filler sequel
    template receipt drain landfill queue rerun mud formula flat sludge recycled generic blank
    meeting tomorrow lunch home later ok lol thanks office market software season minister
"""
WORDS = tuple(_WORDS.split())
