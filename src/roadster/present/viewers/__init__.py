"""What `roadster_2d`, `roadster_3d` and `roadster_ramp` share."""
