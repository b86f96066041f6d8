// Forks workers while another thread is within traced OpenCL calls. The calls name no queue, so they pass
// through all of a tracer and none of a runtime, which need not survive a fork. Exits with 1 if a worker
// hangs.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

enum { kHangSeconds = 60, kMaxRecordedCalls = 100000 };

static atomic_int is_done;

static void ask_about_a_queue(void) { clGetCommandQueueInfo(NULL, CL_QUEUE_PROPERTIES, 0, NULL, NULL); }

static void* call_steadily(void* unused) {
  for (long count = 0; !is_done; ++count) {
    ask_about_a_queue();
    if (count < kMaxRecordedCalls) clFinish(NULL);
  }
  return unused;
}

int main(void) {
  cl_uint platforms = 0;
  clGetPlatformIDs(0, NULL, &platforms);
  pthread_t thread;
  pthread_create(&thread, NULL, call_steadily, NULL);
  int status = 0;
  for (int worker = 0; worker < 50 && status == 0; ++worker) {
    if (fork() == 0) {
      alarm(kHangSeconds);
      ask_about_a_queue();
      clFinish(NULL);
      // A tracer takes the dynamic linker's lock too, to walk a stack.
      _exit(dlopen("libresolv.so.2", RTLD_NOW) == NULL);
    }
    wait(&status);
  }
  is_done = 1;
  pthread_join(thread, NULL);
  return status != 0;
}
