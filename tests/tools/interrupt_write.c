// Preloaded into xprof: raises the signal INTERRUPT_SIGNAL halfway through the first write to a regular file.
// With INTERRUPT_LIKE_NFS set, O_TMPFILE is refused as NFS refuses it.
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

int open(const char* path, int flags, ...) {
  const int is_unnamed = (flags & O_TMPFILE) == O_TMPFILE;
  if (is_unnamed && getenv("INTERRUPT_LIKE_NFS") != NULL) {
    errno = EOPNOTSUPP;
    return -1;
  }
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = is_unnamed || (flags & O_CREAT) != 0 ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  return (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
}

ssize_t write(int fd, const void* bytes, size_t size) {
  const char* number = getenv("INTERRUPT_SIGNAL");
  struct stat status;
  if (number == NULL || fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
    return syscall(SYS_write, fd, bytes, size);
  const ssize_t written = syscall(SYS_write, fd, bytes, (size + 1) / 2);
  (void)raise((int)strtol(number, NULL, 10));
  return written;
}
