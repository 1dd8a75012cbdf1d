"""Lesson 7.3: races within a block, between blocks and between streams."""
