// A miniature tile library for trying --pto-isa. It has pto-isa's layout and a few of its names, and none of its code.
#pragma once

#include <pto/npu/ops.hpp>
