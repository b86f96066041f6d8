// This header has moved.
#pragma once

#include "host/symbols/disassembly/disassembler.h"
