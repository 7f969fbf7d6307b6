"""The choices that commands and panels offer, apart from the code behind them, which is slow to import."""

LOCALISERS = ("cnn-ldh", "cnn-only", "ldh-only", "template", "unet")
MIDLINE_CLASSIFIERS = ("symnet", "single-path", "correlation", "baseline-cnn", "dnm", "dnm-dense", "pretrained-dense")
TRAINABLE = ("guide", "nerve", "nerve-paper", "ldh", "local-phase", *LOCALISERS, *MIDLINE_CLASSIFIERS)
TABLES = ("2.1", "2.2", "2.6", "3.2", "4.1", "5.1", "5.2", "6.1")
LIVE_METHODS = ("guide", "thesis", "nerve", "nerve-paper")

REJECTIONS = ("no spine", "wrong view", "no posterior complex", "poor picture", "wrong scale or skin")
ROLES = {  # of the columns in a study's table
    "id": "study id",
    "depth": "needle depth",
    "caliper": "caliper depth",
    "level": "level punctured",
    "view": "view or approach",
    "true_level": "confirmed level",
    "subject": "subject",
}
AREA_ROLES = {"id": "study id", "depth": "traced area", "level": "side", "subject": "subject"}  # in a study of nerves
KNOWN_REGIONS = "the neck, the axilla and below the clavicle, the elbow, the groin, and the knee"  # to the nerve model

LEVELS = ("L5-S1", "L4-L5", "L3-L4", "L2-L3", "L1-L2", "T12-L1")
VIEW_COLOURS = {
    "lamina": "#f28e2b",
    "facet": "#a273e6",
    "transverse_process": "#3d7fd1",
    "spinous_sagittal": "#2ca05a",
    "sacrum_sagittal": "#9c6644",
    "interspace": "#e6c619",
    "spinous": "#17b3b3",
    "sacrum": "#d1495b",
    "off_centre": "#f4a3c4",
    "none": "#8c8c8c",
}
BOTH = "lamina_and_facet"  # a label, but not a view
ORDERS = {"files": "in file order", "uncertain": "most uncertain first", "atlas": "by cell of the atlas"}
