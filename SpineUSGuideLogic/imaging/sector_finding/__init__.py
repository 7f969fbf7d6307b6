"""Finding the ultrasound sector and the probe's face in a picture."""
