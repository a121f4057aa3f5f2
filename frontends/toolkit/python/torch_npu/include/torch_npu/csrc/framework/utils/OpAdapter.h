// The vendor's header for the authors of ops. Of what it brings in, ptosim has OpCommand.
#pragma once

#include "torch_npu/csrc/framework/OpCommand.h"
