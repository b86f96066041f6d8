// From glibc 2.33 on, fstat is made of fstatat and AT_EMPTY_PATH, which kernels before 2.6.39 refuse. opendir
// and stdio use it too, so a static agent could read no binary and no directory there. The linker's --wrap
// sends all those calls here, to the system call that every kernel has.
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the linker chooses the names.
extern "C" {

// With 64-bit words, the C library's struct is the kernel's.
static_assert(sizeof(long) == sizeof(off64_t), "a 32-bit agent needs the system call fstat64");

int __wrap_fstat(int fd, struct stat* status) { return static_cast<int>(syscall(SYS_fstat, fd, status)); }
int __wrap_fstat64(int fd, struct stat* status) { return __wrap_fstat(fd, status); }
int __wrap___fstat(int fd, struct stat* status) { return __wrap_fstat(fd, status); }
int __wrap___fstat64(int fd, struct stat* status) { return __wrap_fstat(fd, status); }
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
