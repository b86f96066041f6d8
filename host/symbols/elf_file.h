// This header has moved.
#pragma once

#include "host/symbols/elf/elf_file.h"
