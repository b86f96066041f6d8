// Two regions that do the same work in a ratio of 3 to 1, one of them in a helper.
float helper(float x, int count) {
  for (int i = 0; i < count; ++i) x = 1.0f / (x + 1.5f);  // HOT three
  return x;
}

kernel void regions(global float* data, int count) {
  float x = helper(data[get_global_id(0)], 3 * count);
  for (int i = 0; i < count; ++i) x = 1.0f / (x + 2.5f);  // HOT one
  data[get_global_id(0)] = x;
}

kernel void maths(global float* data, int count) {
  float x = data[get_global_id(0)];
  for (int i = 0; i < count; ++i) x = pow(sin(x) + 2.0f, cos(x));  // HOT maths
  data[get_global_id(0)] = x;
}

kernel void tiny(global float* data, int count) { data[get_global_id(0)] += count; }
