// Two threads sleep, and wait for each other. Prints as JSON how long each kind of wait took.
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "burn.h"

static pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
static double slept, queued;

KEEP void doze(void) {
  slept -= clock_seconds(CLOCK_MONOTONIC) - cpu_seconds();
  usleep(10000);
  slept += clock_seconds(CLOCK_MONOTONIC) - cpu_seconds();
}

KEEP void* queue_up(void* unused) {
  queued -= clock_seconds(CLOCK_MONOTONIC) - cpu_seconds();
  pthread_mutex_lock(&gate);
  queued += clock_seconds(CLOCK_MONOTONIC) - cpu_seconds();
  pthread_mutex_unlock(&gate);
  return unused;
}

int main(void) {
  for (int round = 0; round < 5; ++round) {
    pthread_t other;
    pthread_mutex_lock(&gate);
    pthread_create(&other, NULL, queue_up, NULL);
    for (int nap = 0; nap < 8; ++nap) doze();
    BURN(0.04);
    pthread_mutex_unlock(&gate);
    pthread_join(other, NULL);
  }
  printf("{\"doze\": %f, \"queue_up\": %f}\n", slept, queued);
  return 0;
}
