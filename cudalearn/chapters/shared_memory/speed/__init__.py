"""The end of chapter 5: a slow program of real size, to make faster."""
