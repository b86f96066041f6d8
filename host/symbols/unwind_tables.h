// This header has moved.
#pragma once

#include "host/symbols/debug_files/unwind_tables.h"
