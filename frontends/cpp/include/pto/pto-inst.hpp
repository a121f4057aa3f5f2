// ptosim's stand-in for the PTO tile library. It holds no op semantics.
#pragma once

#include "pto/comm/comm.hpp"
#include "pto/common/pipes.hpp"
