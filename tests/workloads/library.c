#include "burn.h"

#ifndef NAME
#define NAME in_library
#endif

KEEP void NAME(double seconds) { BURN(seconds) }
