"""The figures of Wang et al. (2022), in percent. A tuple follows DATA, or METHODS without and with augmentation."""

DATA = ("mr", "sst2", "imdb", "mnli")
METHODS = ("synonyms", "adverbs", "masked-lm", "back-translation")

SPECIFIC_F1 = {  # Table II
    "deepwordbug": (97.2, 98.5, 97.2, 91.6),
    "textfooler": (84.6, 85.4, 92.5, 85.8),
    "bertattack": (81.5, 89.4, 90.1, 83.6),
    "scpn": (93.8, 91.3, None, 91.2),
}
GENERAL_F1 = {  # Table III
    "deepwordbug": (98.9, 97.5, 96.0, 92.6),
    "textbugger": (95.9, 95.4, 92.8, 89.4),
    "textfooler": (88.0, 90.3, 89.4, 87.4),
    "bertattack": (83.5, 88.7, 91.2, 87.2),
    "alzantot": (86.7, 85.0, 81.3, 86.4),
    "scpn": (95.0, 95.1, None, 90.0),
    "gan": (89.2, 88.9, None, 85.2),
}
CONSTRAINED = {  # Table V: success, free and constrained
    "deepwordbug": ((82.3, 8.9), (78.6, 2.3), (74.5, 28.6), (76.8, 33.5)),
    "textfooler": ((80.4, 39.8), (60.9, 35.9), (86.6, 41.9), (86.5, 45.4)),
    "bertattack": ((84.7, 15.4), (87.3, 11.7), (87.4, 18.2), (89.8, 20.5)),
}
OTHER_VICTIMS = {  # Table VI, on MR
    "roberta": {"deepwordbug": (83.7, 11.4), "textfooler": (67.2, 36.9), "bertattack": (73.5, 17.6)},
    "electra": {"deepwordbug": (79.5, 8.0), "textfooler": (63.6, 34.6), "bertattack": (70.6, 14.4)},
}
RANDOMIZED_CLEAN = (90.5, 91.8, 89.5, 91.5, 86.2, 88.0, 91.5, 93.0)
RANDOMIZED_AFTER = {  # Table VII
    "deepwordbug": (68.5, 69.6, 68.8, 70.5, 68.3, 70.0, 72.1, 73.4),
    "textfooler": (59.6, 60.4, 54.9, 55.6, 57.2, 59.4, 76.6, 76.3),
    "bertattack": (35.2, 34.5, 43.7, 50.6, 43.1, 42.4, 54.1, 54.5),
    "scpn": (81.8, 82.3, 82.8, 83.4, 82.2, 82.5, 81.9, 82.7),
}
RANDOMIZED_DURING = {  # Table VIII
    "deepwordbug": (63.6, 63.8, 59.5, 55.0, 61.3, 62.9, 58.0, 58.8),
    "textfooler": (74.5, 77.2, 71.0, 52.5, 67.6, 68.5, 36.0, 38.0),
    "bertattack": (68.5, 69.6, 61.0, 38.5, 59.5, 60.5, 8.5, 9.0),
    "scpn": (80.8, 81.8, 79.5, 78.0, 81.0, 82.1, 72.8, 73.0),
}
UNIVERSAL = {  # Table IX: accuracy, undefended and defended
    "deepwordbug": ((15.3, 56.3), (19.8, 61.7), (23.6, 80.5), (18.7, 69.3)),
    "textbugger": ((19.7, 60.1), (30.6, 67.7), (12.5, 77.4), (14.4, 63.7)),
    "textfooler": ((16.9, 66.2), (36.2, 72.3), (12.4, 89.2), (11.3, 68.1)),
    "bertattack": ((13.2, 60.5), (11.8, 65.1), (11.6, 85.4), (9.5, 66.5)),
    "alzantot": ((22.3, 68.4), (43.2, 73.2), (14.1, 82.7), (20.2, 64.9)),
    "scpn": ((67.2, 73.9), (71.8, 81.8), None, (66.9, 75.1)),
    "gan": ((72.9, 79.0), (79.1, 85.4), None, (70.6, 77.6)),
}
DEFENSES = {  # Table X: accuracy, clean and under TextFooler
    "none": ((86.2, 16.9), (92.6, 36.2), (92.4, 12.4), (84.0, 11.3)),
    "advtrain": ((85.6, 34.6), (92.1, 48.2), (92.7, 34.2), (82.3, 33.4)),
    "disp": ((82.0, 42.2), (91.1, 69.9), (91.7, 82.0), (76.3, 35.1)),
    "safer": ((79.0, 55.4), (90.8, 75.1), (91.3, 88.1), (82.1, 54.7)),
    "universal": ((86.4, 66.2), (92.4, 72.3), (92.3, 89.2), (82.7, 68.1)),
}
ADAPTIVE = {  # Table XI: accuracy, plain and under EOT
    "textfooler": ((66.2, 60.1), (72.3, 65.8), (89.2, 87.3), (68.1, 63.4)),
    "bertattack": ((60.5, 53.1), (65.1, 59.3), (85.4, 82.6), (66.5, 60.2)),
}
