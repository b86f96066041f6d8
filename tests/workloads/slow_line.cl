// A loop whose time is all in the divides of one line. There are so many that this also holds where a
// runtime overlaps the rounds of several work-items, and a single divide costs no more than the counting.
kernel void regions(global float* data, int count) {
  float x = data[get_global_id(0)] + 3.0f;
  const float by = x + 1.0f;
  for (int i = 0; i < count; ++i) {
    x = by / (by / (by / (by / (by / (by / (by / (by / x)))))));  // SLOW
  }
  data[get_global_id(0)] = x - 3.0f;
}
