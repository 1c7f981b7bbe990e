"""The report: a slide deck, the same as a page, speaker notes, and a bundle that makes them again."""
