"""What a GPU's compiler would make of a program: its instructions, their waits, its registers.

The real compiler is optional and differs between releases, so this follows its main steps instead.
"""
