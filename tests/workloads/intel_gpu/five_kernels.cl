// Five kernels with lines of their own, so that a line of another kernel cannot pass for the right one.
float churn(float x, int rounds) {
  for (int round = 0; round < rounds; ++round)
    x = x / 1.0001f + sqrt(x);
  return x;
}

kernel void churns(global float* data, int number) {
  const size_t item = get_global_id(0);
  data[item] = churn(data[item], number);
}

kernel void sets(global float* data, int number) {
  const size_t item = get_global_id(0);
  data[item] = number;
}

kernel void adds(global float* data, int number) {
  const size_t item = get_global_id(0);
  data[item] += number;
}

kernel void scales(global float* data, int number) {
  const size_t item = get_global_id(0);
  data[item] *= number;
}

kernel void gathers(global float* data, int number) {
  float sum = 0;
  for (int index = 0; index < number; ++index)
    sum += data[index * 7];
  data[get_global_id(0)] = sum;
}
