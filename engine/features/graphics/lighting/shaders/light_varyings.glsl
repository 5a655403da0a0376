// What lights.vert hands to lights.frag. All but `offset` describe the lamp.
VARYING vec2 offset;  // from the lamp, in its radii. For a sun, x is along its rays
flat VARYING vec3 lamp_color;
flat VARYING float inverse_height;
flat VARYING vec2 direction;
flat VARYING float cos_cone, cos_core;
flat VARYING float shadow_row;  // a texture coordinate
flat VARYING float depth_step;  // the lamp's depth over DEPTH_STEPS
flat VARYING float mirror;
flat VARYING float fade_width;  // the least over which light fades into a wall that it grazes
flat VARYING float nearness_per_slope;  // the change across one ray, for each SLOPE_UNIT
