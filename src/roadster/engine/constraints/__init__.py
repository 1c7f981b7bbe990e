"""Forces and impulses that are solved for, because they hold a motion exactly."""
