"""Where the skin is and how large a pixel is: what each source says, and whether they agree."""
