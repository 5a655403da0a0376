// Reads a DataTexture as an array. Its rows are 1024 texels wide: TABLE_WIDTH in textures.py.
ivec2 table_texel(int index) { return ivec2(index & 1023, index >> 10); }
vec4 fetch(sampler2D table, int index) { return texelFetch(table, table_texel(index), 0); }
