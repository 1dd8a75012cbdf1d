"""The end of chapter 4: a slow program of real size, to make faster."""
