// What the tracers use of libpthread. Only the names matter; CMakeLists.txt says why.
//
// A reference without a version gets a function's oldest one. So this is no place for a function whose
// versions behave differently, such as pthread_cond_wait.
extern "C" {

// NOLINTBEGIN(readability-identifier-naming): glibc sets the names.
void pthread_create() {}
void pthread_detach() {}
void pthread_getspecific() {}
void pthread_key_create() {}
void pthread_mutex_timedlock() {}
void pthread_mutex_trylock() {}
void pthread_once() {}
void pthread_setname_np() {}
void pthread_setspecific() {}
void pthread_sigmask() {}
// NOLINTEND(readability-identifier-naming)
}
