"""The end of chapter 3: a slow program of real size, to make faster."""
