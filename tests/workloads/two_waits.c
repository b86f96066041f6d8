// Waits for a quarter of its time in one place, and for three quarters in another. A last thread waits until
// the process ends. Prints as JSON how long the first two took.
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "burn.h"

static double napped, polled;

static double seconds_off_cpu(void) { return clock_seconds(CLOCK_MONOTONIC) - cpu_seconds(); }

KEEP void nap(void) {
  napped -= seconds_off_cpu();
  usleep(10000);
  napped += seconds_off_cpu();
}

KEEP void poll_nothing(void) {
  polled -= seconds_off_cpu();
  poll(NULL, 0, 30);
  polled += seconds_off_cpu();
}

// The work is interrupted now and then, with another stack pointer than the wait has.
KEEP void before_nap(void) {
  SPIN(400000)
  nap();
  SPIN(1)
}

KEEP void before_poll(void) {
  SPIN(400000)
  poll_nothing();
  SPIN(1)
}

KEEP void* wait_for_ever(void* unused) {
  while (pause() != 0) continue;
  return unused;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, wait_for_ever, NULL);
  for (int round = 0; round < 15; ++round) {
    before_nap();
    before_poll();
  }
  printf("{\"nap\": %f, \"poll_nothing\": %f}\n", napped, polled);
  return 0;
}
