"""Where the skin is and how large a pixel is, for stills, clips, volumes, streams, nerves and cohorts.

`record` holds the `Sources` and the `Calibration` that is made of them. `frame` judges one fitted picture, `recorded` a
scan, `stream` live frames and `cohort` scans against each other. `validation` then asks the spine model.
"""
