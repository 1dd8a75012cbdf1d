from cudalearn.chapters.finding_bugs.symptoms import short_mask, under_sanitizer

DEMONSTRATIONS = [under_sanitizer("synccheck", "synccheck", short_mask)]
