// The vendor's runtime declares rtGetC2cCtrlAddr here.
#pragma once

#include "runtime/rt.h"
