// Tables of offsets, such as cu_seqlens. Random contents would give them lengths below zero.
#pragma once

#include "frontends/driver/explore/dry_run.hpp"

namespace ptosim::driver {

/// Tells the rehearser which of the assumed buffers that this rehearsal looks up hold offsets. Only the differences of
/// such a buffer's elements decide the path. Returns a rehearsal like this one in which they rise.
const Rehearsal& find_offset_tables(const Rehearsal& rehearsal, Rehearser& rehearser);

}  // namespace ptosim::driver
