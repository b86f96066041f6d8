// This header has moved.
#pragma once

#include "host/symbols/store/image_store.h"
