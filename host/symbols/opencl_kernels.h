// This header has moved.
#pragma once

#include "host/symbols/jit/opencl_kernels.h"
