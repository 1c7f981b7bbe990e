"""Shapes from files: triangle meshes and grids of heights.

A file is read (`files`, `stl`, `obj`, `heights`) and mended (`mending`) once, when its scenario is validated. From
then on the scenario holds the shape itself, and writes it out again whole (`fields`).
"""
