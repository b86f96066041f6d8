void in_library(double seconds);

int main(void) {
  in_library(0.2);
  return 0;
}
