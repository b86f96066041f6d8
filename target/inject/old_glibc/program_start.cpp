// Before glibc 2.34 a program's start-up code passed a function that runs its constructors. The new start-up
// code leaves that to glibc, so on an old one they would never run. Every glibc calls the function if it is
// given one.
namespace xprof {

using MainFunction = int (*)(int, char**, char**);
using Constructor = void (*)(int, char**, char**);
using ExitHandler = void (*)();

// The linker puts these around the program's constructors.
extern const Constructor kConstructors[] __asm__("__init_array_start");
extern const Constructor kEndOfConstructors[] __asm__("__init_array_end");

int StartInGlibc(MainFunction main_function, int argc, char** argv, Constructor run_constructors,
                 ExitHandler run_destructors, ExitHandler finish_loader,
                 void* stack_end) __asm__("__real___libc_start_main");

int StartProgram(MainFunction main_function, int argc, char** argv, Constructor run_constructors,
                 ExitHandler run_destructors, ExitHandler finish_loader,
                 void* stack_end) __asm__("__wrap___libc_start_main");

namespace {

void RunConstructors(int argc, char** argv, char** environment) {
  for (const Constructor* constructor = kConstructors; constructor < kEndOfConstructors; ++constructor) {
    (*constructor)(argc, argv, environment);
  }
}

}  // namespace

int StartProgram(MainFunction main_function, int argc, char** argv, Constructor /*run_constructors*/,
                 ExitHandler run_destructors, ExitHandler finish_loader, void* stack_end) {
  return StartInGlibc(main_function, argc, argv, RunConstructors, run_destructors, finish_loader, stack_end);
}

}  // namespace xprof
