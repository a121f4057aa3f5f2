// Tables of offsets, such as cu_seqlens. Random contents would give them lengths below zero.
#pragma once

#include "frontends/driver/explore/dry_run.hpp"

namespace ptosim::driver {

/// Tells the rehearser which of the assumed buffers that this dry run looks up hold offsets. Only the differences of
/// such a buffer's elements decide the path. Returns a dry run like this one in which they rise.
const DryRun& find_offset_tables(const DryRun& dry_run, DryRunner& runner);

}  // namespace ptosim::driver
