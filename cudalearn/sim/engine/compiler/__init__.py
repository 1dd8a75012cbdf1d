"""From a program to the machine's steps, and machine code for the arithmetic between them."""
