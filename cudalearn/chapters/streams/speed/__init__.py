"""The end of chapter 6: a slow program of real size, to make faster."""
