"""How large a scenario may be. Each limit is far above real use, and keeps a slip from exhausting the machine."""

FILE_BYTES = 64 * 2**20
URDF_BYTES = 16 * 2**20
EXTENDS_DEPTH = 32
NAME_LENGTH = 64
FORMULA_LENGTH = 2_000
FORMULA_DEPTH = 100
PARAMETERS = 10_000
BODIES = 2_000
PARTS = 10_000  # entries in any other table of names: surfaces, one body's contacts, ...
COMMANDS = 100_000  # of all bodies together, thrust-history rows included
TABLE_ROWS = 1_000_000  # of all curves and polars together; written out, they fit in FILE_BYTES
HULL_POINTS = 64
TRIANGLES = 600_000  # of one mesh or terrain; 513 by 513 heights fit
MESH_BYTES = 160 * 2**20  # that many triangles as text STL
PACKED_BYTES = 32 * 2**20  # of all meshes and terrain together, as a stored scenario holds them
SAMPLES = 20_000_000
RESULT_BYTES = 4_000_000_000  # samples x columns x 8
STEPS = 100_000_000  # fixed steps, steps forced by max_step, and controller updates
