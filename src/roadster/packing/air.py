"""The world's air, written into the engine's record."""

from roadster.packing.arena import Record
from roadster.scenario import World

SEA_LEVEL_SOUND = 340.294
"""Metres a second: the speed of sound where neither a table nor the standard atmosphere gives it."""


def pack_air(air: Record, world: World) -> None:
    table, standard = world.atmosphere, isinstance(world.air_density, str)
    air.set(standard=standard, tabled=table is not None, elevation=world.elevation)
    air["density"].set(constant=0.0 if standard else world.air_density)
    air["sound"].set(constant=SEA_LEVEL_SOUND)
    if table:
        air.set(lowest=table.altitude[0], highest=table.altitude[-1])
        graphs = {
            "density": table.density,
            "sound": table.speed_of_sound,
            "wind_x": table.wind_x,
            "wind_y": table.wind_y,
        }
        for name, values in graphs.items():
            if values:
                air[name].add_values("places", table.altitude)
                air[name].add_values("values", values)
