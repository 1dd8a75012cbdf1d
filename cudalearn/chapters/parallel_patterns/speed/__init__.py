"""The end of chapter 8: a slow program of real size, to make faster."""
