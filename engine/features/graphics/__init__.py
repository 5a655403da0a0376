"""Everything that is drawn, and the camera, lights and effects that it is seen through."""
